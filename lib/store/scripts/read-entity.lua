#!lua flags=no-writes
-- uses: regions instances logs routing sleepers
local id, region = takeText(), takeOptional(takeText)
local asleep
if region then
  asleep = call('HGET', KEYED, id)
  if not asleep then return false end
else
  local partition
  region, partition = find(id)
  if partition then return partition end
  if region and isPlayer(region) then region, asleep = (call('HGET', AVATARS, region) or ''):match('^(%d+) (.*)$') end
  if not region then return false end
end
if asleep and not lentAs(asleep) then return { { asleep }, {} } end
id = lentAs(asleep) or id

local rows = PREFIX .. 'rows:' .. region
local records = { call('HGET', rows, id) or nil }
local record = records[1] and call('HGET', rows, id .. ':maps')
while record do
  records[#records + 1] = record
  record = call('HGET', rows, id .. ':map:' .. digits(#records - 1))
end

local arriving = {}
if asleep or not records[1] then
  local marks = { E = '"id":' .. id .. ',', B = '"id":' .. id .. ',', K = 'K["' .. id .. '",' }
  for _, entry in ipairs(call('LRANGE', PREFIX .. 'inbox:' .. region, 0, -1)) do
    local mark = marks[entry:sub(1, 1)]
    if mark and entry:find(mark, 1, true) then arriving[#arriving + 1] = entry end
  end
end
return { records, arriving, id }
