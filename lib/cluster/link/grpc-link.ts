export { grpcDialler } from './grpc-dial.ts';
export { listenGrpc, type GrpcListenOptions } from './grpc-listen.ts';
