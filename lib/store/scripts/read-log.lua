#!lua flags=no-writes
-- uses: logs
local name, cursor = takeText(), takeOptional(takeInteger)
return page(name, cursor)
