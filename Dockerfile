# One image for every role, with the demo as its game. See docs/deploy.md.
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
WORKDIR /source
COPY package.json package-lock.json ./
# valibot names TypeScript as an optional peer, so npm keeps it despite --omit=dev.
RUN npm ci --no-audit --no-fund --ignore-scripts \
    && mkdir /app && cp package.json package-lock.json /app && cd /app \
    && npm ci --no-audit --no-fund --ignore-scripts --omit=dev \
    && rm -rf node_modules/typescript node_modules/.bin/tsc node_modules/.bin/tsserver
COPY . .
# game.ts and client/ are where a project made by init has them, so that deployments treat every image alike.
RUN npm pack --loglevel=error && tar -xzf shardless-*.tgz -C /app --strip-components=1 \
    && ln -s examples/demo/game.ts examples/demo/client /app \
    && mkdir -p /app/node_modules/.bin && ln -s /app/dist/tools/cli/main.js /app/node_modules/.bin/shardless \
    && chmod -R a+rX /app

FROM ${BASE}
COPY --from=uws /uws/node_modules /node_modules
COPY --from=build /app /app
WORKDIR /app
ENV PATH=/app/node_modules/.bin:$PATH NODE_ENV=production SHARDLESS_HOST=0.0.0.0 SHARDLESS_ADMIN_PORT=7701
USER 1000:1000
EXPOSE 7700 7701
ENTRYPOINT ["shardless"]
CMD ["--help"]
