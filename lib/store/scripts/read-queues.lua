#!lua flags=no-writes
-- uses: queues
return describeQueues()
