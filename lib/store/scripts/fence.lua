#!lua flags=allow-oom
-- uses: members regions instances schema
-- Brings a partition to the era that partition 0 has begun.
local schema = takeSchema()
local nextEra, heirs = takeInteger(), cjson.decode(takeText())
local now = beginCurrent()
if era and era >= nextEra then return end
for _, member in ipairs((listMembers(now))) do
  if roleOf(member) == 'zone' then replaceZone(member[1], heirs[member[1]]) end
end
changeSchema(schema, nextEra, '{}', now)
