local function takeSchema()
  local schema = { hash = takeText() }
  schema.text = takeText()
  schema.shelvedSpaces = takeList(takeText)
  return schema
end

local function roleOf(member)
  return cjson.decode(member[2])[2]
end

local function replaceZone(id, heir)
  if heir and call('ZCARD', PREFIX .. 'hosted:' .. id) > 0 then call('HSET', HEIRS, id, heir) end
  removeMember(id)
end

-- Begins a new era, which ends every claim. `heirs` is JSON, and is kept for the other partitions.
local function changeSchema(schema, nextEra, heirs, now)
  if call('ZCARD', PREFIX .. 'hosted:' .. shelf()) > 0 then call('ZADD', ORPHANED, 0, shelf()) end
  call('HSET', WORLD, 'schemaHash', schema.hash, 'schemaText', schema.text, 'era', digits(nextEra), 'heirs', heirs)
  call('HDEL', WORLD, 'patch')
  -- Or the new zones would send their borders to the old.
  local records = call('HGETALL', REGIONS)
  for i = 1, #records, 2 do
    local region = parseRegion(records[i + 1])
    if partitionOf(records[i]) == SELF then reassign(region, nil, now) else region.owner = nil end
    if not (region.reader and region.reader.yields) then dropReader(records[i], region) end
    writeRegion(records[i], region)
  end
  call('DEL', SHELVED_SPACES)
  for _, space in ipairs(schema.shelvedSpaces) do call('HSET', SHELVED_SPACES, space, '') end
  revise('all', now)
end
