# One image for this game's zones and gateways. See node_modules/shardless/docs/deploy.md.
ARG BASE=node:24-trixie-slim

FROM ${BASE} AS uws
# Empty leaves it out, and gateways then use ws.
ARG UWS=github:uNetworking/uWebSockets.js#v20.67.0
WORKDIR /uws
# It comes with a binary for every platform and Node. Loading it shows that one fits, and which.
RUN set -e; mkdir node_modules; [ -n "$UWS" ] || exit 0; \
    apt-get update; \
    apt-get install -y --no-install-recommends ca-certificates git; \
    npm install --no-audit --no-fund --ignore-scripts --allow-git=root "$UWS"; \
    node -e "require('uWebSockets.js'); \
      for (const file of fs.globSync('/uws/node_modules/**/*.node')) if (!require.cache[file]) fs.rmSync(file);"

FROM ${BASE} AS build
# For dependencies that come from a git URL.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git
WORKDIR /app
COPY . .
RUN if grep -F '"shardless": "file:..' package.json; then \
    echo 'A build sees nothing outside this folder. Put a tarball of Shardless in vendor/, and npm install that.' >&2; \
    exit 1; fi
RUN npm ci --no-audit --no-fund --omit=dev --allow-git=root && rm -f vendor/shardless*.tgz && chmod -R a+rX .

FROM ${BASE}
COPY --from=uws /uws/node_modules /node_modules
COPY --from=build /app /app
WORKDIR /app
ENV PATH=/app/node_modules/.bin:$PATH NODE_ENV=production SHARDLESS_HOST=0.0.0.0 SHARDLESS_ADMIN_PORT=7701
USER 1000:1000
EXPOSE 7700 7701
ENTRYPOINT ["shardless"]
CMD ["--help"]
