#!lua
-- uses: members regions instances schema
local schema = takeSchema()
local replacing = takeText()
local now = beginCurrent()
if (call('HGET', WORLD, 'schemaHash') or 'null') ~= replacing then return 'conflict' end
for _, member in ipairs((listMembers(now))) do
  if roleOf(member) == 'zone' then return 'in-use' end
end

changeSchema(schema, (era or 0) + 1, '{}', now)
return 'written'
