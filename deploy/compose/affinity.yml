# Turns area affinity on:
#   PUBLIC_URL=wss://game.example docker compose -f docker-compose.yml -f deploy/compose/affinity.yml up
# Each gateway needs a name of its own, which replicas can't have. For more, copy gateway-2 here and in affinity.cfg.
services:
  gateway:
    networks:
      default:
        aliases: [gateway-1]
    deploy:
      replicas: 1
    environment:
      SHARDLESS_PUBLIC_URL: ${PUBLIC_URL:?set it to the URL that players connect to, such as ws://localhost:7700}/gateway-1

  gateway-2:
    extends: { file: docker-compose.yml, service: gateway }
    networks:
      default:
        aliases: [gateway]
    deploy:
      replicas: 1
    environment:
      SHARDLESS_PUBLIC_URL: ${PUBLIC_URL}/gateway-2

  proxy:
    command: [haproxy, -W, -db, -f, /etc/haproxy/haproxy.cfg, -f, /etc/haproxy/affinity.cfg]
    volumes: [./deploy/compose/affinity.cfg:/etc/haproxy/affinity.cfg:ro]
