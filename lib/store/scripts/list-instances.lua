#!lua flags=no-writes
-- uses: regions
local zone, first = takeText(), takeInteger()
local instances = {}
for i, id in ipairs(call('ZRANGE', PREFIX .. 'hosted:' .. zone, first, first + LIMITS.readEntries - 1)) do
  instances[i] = { id, readRegion(id).name }
end
return instances
