import type { Api, KubeObject } from './api.ts';

const isReady = ({ metadata, status }: KubeObject) =>
  !metadata.deletionTimestamp &&
  status?.conditions?.some((each: KubeObject) => each.type === 'Ready' && each.status === 'True');

/** Counts the Ready pods of each `app` label at every change that the API server reports. */
export class ReadyWatch {
  readonly stop: () => void;
  private readonly ready = new Map<string, Set<string>>();
  private readonly lowest = new Map<string, number>();

  constructor(api: Api) {
    this.stop = api.watch('v1', 'Pod', (type, pod) => {
      const { namespace, labels, uid } = pod.metadata;
      const key = `${namespace}/${labels?.app}`;
      const own = this.ready.get(key) ?? new Set();
      this.ready.set(key, own);
      if (type !== 'DELETED' && isReady(pod)) own.add(uid);
      else if (own.delete(uid)) this.lowest.set(key, Math.min(own.size, this.lowest.get(key) ?? Infinity));
    });
  }

  reset(): void {
    this.lowest.clear();
  }

  /** By app, the fewest since the last reset. An app that lost no Ready pod is left out. */
  lowestIn(namespace: string): Record<string, number> {
    const own = [...this.lowest].filter(([key]) => key.startsWith(`${namespace}/`) && !key.endsWith('/undefined'));
    return Object.fromEntries(own.map(([key, count]) => [key.slice(namespace.length + 1), count]));
  }
}
