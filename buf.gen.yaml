version: v2
plugins:
  - local: [node, node_modules/ts-proto/protoc-gen-ts_proto]
    out: proto/generated
    opt:
      - outputServices=grpc-js
      - importSuffix=.ts
      - esModuleInterop=true
      - outputJsonMethods=false
      - outputPartialMethods=false
      - annotateFilesWithVersion=false
