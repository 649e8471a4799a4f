#!lua flags=allow-oom
-- Sets some fields of this hash, or with an empty text deletes them, if some others are as given.
local function takePair() return { takeText(), takeText() } end
local expected, changes = takeList(takePair), takeList(takePair)
for _, pair in ipairs(expected) do
  if (call('HGET', WORLD, pair[1]) or '') ~= pair[2] then return 0 end
end
for _, pair in ipairs(changes) do
  if pair[2] == '' then call('HDEL', WORLD, pair[1]) else call('HSET', WORLD, pair[1], pair[2]) end
end
return 1
