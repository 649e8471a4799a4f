#!lua flags=allow-oom
-- uses: regions instances logs routing
return takeList(function()
  local id = takeText()
  if isPlayer(id) then id = (readPlayer(id) or {}).id end
  local place = id and call('HGET', DIRECTORY, id)
  if not place or isPlayer(place) or not isInstance(place) then return { id or '', place or '' } end
  rouse(place)
  return { id, place, readRegion(place).owner }
end)
