#!lua flags=allow-oom
-- uses: regions instances logs routing
return takeList(function()
  local id = takeText()
  if isPlayer(id) then id = (readPlayer(id) or {}).id end
  if not id then return { '', '' } end
  local place, partition = find(id)
  if partition then return { id, '>' .. digits(partition) } end
  if not place or isPlayer(place) or not isInstance(place) then return { id, place or '' } end
  rouse(place)
  return { id, place, readRegion(place).owner }
end)
