# Turns UDP on:
#   PUBLIC_ADDRESS=203.0.113.7 docker compose -f docker-compose.yml -f deploy/compose/udp.yml up
# Each gateway needs a published port of its own, which replicas can't have. For more gateways, copy gateway-2.
services:
  gateway:
    deploy:
      replicas: 1
    environment:
      SHARDLESS_UDP_PORT: 7711
      SHARDLESS_UDP_ADDRESS: ${PUBLIC_ADDRESS:?set it to the address at which players reach this machine}
    ports: [7711:7711/udp]

  gateway-2:
    extends: { file: docker-compose.yml, service: gateway }
    networks:
      default:
        aliases: [gateway]
    deploy:
      replicas: 1
    environment:
      SHARDLESS_UDP_PORT: 7712
      SHARDLESS_UDP_ADDRESS: ${PUBLIC_ADDRESS}
    ports: [7712:7712/udp]
