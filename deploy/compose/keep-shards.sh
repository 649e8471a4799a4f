#!/bin/bash
# Makes a cluster of the hosts that it is given. Nodes know one another by address, and a container may come back with
# another, so it also introduces them again whenever the first has lost touch.
trap 'exit 0' TERM

tend() {
  local addresses=() host address state
  for host in "$@"; do
    read -r address _ < <(getent ahostsv4 "$host") && redis-cli -h "$address" ping | grep -q PONG || return
    addresses+=("$address")
  done
  state=$(redis-cli -h "$1" cluster nodes) || return
  if [[ $state != *$'\n'* ]]; then
    redis-cli --cluster create "${addresses[@]/%/:6379}" --cluster-replicas 1 --cluster-yes
  elif [[ $state =~ fail|disconnected|noaddr ]]; then
    for host in "$@"; do
      for address in "${addresses[@]}"; do redis-cli -h "$host" cluster meet "$address" 6379 > /dev/null; done
    done
  fi
}

while :; do
  tend "$@"
  sleep 2 &
  wait
done
