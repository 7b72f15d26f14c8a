FROM node:22-slim AS build
WORKDIR /source
COPY . .
ENV CI=true
RUN npm run build && node_modules/.bin/pnpm --filter @callward/proxy deploy --legacy --prod /app

FROM node:22-slim
WORKDIR /app
COPY --from=build /app .
# A volume, so that state outlives the container and the root can be read-only.
RUN install -d -o node -g node -m 700 /state
VOLUME /state
USER node
ENV NODE_ENV=production CALLWARD_HOST=0.0.0.0 CALLWARD_PORT=8787 XDG_STATE_HOME=/state
EXPOSE 8787
HEALTHCHECK --interval=10s --timeout=3s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.CALLWARD_PORT}/healthz`).then((r) => process.exit(r.ok ? 0 : 1))"]
CMD ["node", "dist/bin.js"]
