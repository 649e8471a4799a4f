#!lua
-- uses: members regions
local hash, text, replacing = takeText(), takeText(), takeText()
local now = beginCurrent()
if (call('HGET', WORLD, 'schemaHash') or 'null') ~= replacing then return 'conflict' end
for _, member in ipairs((listMembers(now))) do
  if cjson.decode(member[2])[2] == 'zone' then return 'in-use' end
end

call('HSET', WORLD, 'schemaHash', hash, 'schemaText', text)
local records = call('HGETALL', REGIONS)
for i = 1, #records, 2 do
  local region = parseRegion(records[i + 1])
  reassign(region, nil, now)
  dropReader(records[i], region)
  writeRegion(records[i], region)
end
revise(now)
return 'written'
