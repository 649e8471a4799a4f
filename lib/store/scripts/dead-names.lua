#!lua flags=no-writes
return call('SMEMBERS', PREFIX .. 'deadNames')
