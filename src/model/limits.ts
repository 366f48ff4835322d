/** Twice and more what Kubernetes itself supports: 5,000 nodes and 150,000 pods. */
export const MAX_NODES = 20_000;
export const MAX_PODS = 500_000;
