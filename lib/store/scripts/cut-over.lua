#!lua flags=allow-oom
-- uses: members regions instances schema
local schema = takeSchema()
local patch, untilMs, plan = takeText(), takeInteger(), takeText()
local heirs, successors = {}, {}
for _, pair in ipairs(takeList(function() return { takeText(), takeText() } end)) do heirs[pair[1]] = pair[2] end
for _, id in ipairs(takeList(takeText)) do successors[id] = true end
local now = beginCurrent()
if call('HGET', WORLD, 'patch') ~= patch or now >= untilMs then return 0 end
local members = listMembers(now)
for _, member in ipairs(members) do
  if roleOf(member) == 'zone' and not heirs[member[1]] then return 0 end
end
for _, heir in pairs(heirs) do
  if not isLive(heir, now) then return 0 end
end

for _, member in ipairs(members) do
  local id, record = member[1], cjson.decode(member[2])
  if heirs[id] then
    replaceZone(id, heirs[id])
  elseif successors[id] then
    call('HSET', MEMBERS, id, cjson.encode({ record[1], 'zone', record[3] }))
    call('HDEL', WAITING, id)
  end
end
call('HSET', WORLD, 'plan', plan)
changeSchema(schema, (era or 0) + 1, cjson.encode(heirs), now)
return 1
