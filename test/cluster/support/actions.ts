import { ref } from './api.ts';
import type { Api, KubeObject } from './api.ts';
import type { ControlPlane } from './control-plane.ts';
import { until } from './until.ts';

/** Something done to a real cluster. */
export interface Action {
  /** Tries again whatever was refused. */
  retry?: () => Promise<unknown>;
  /** Asked once the cluster is at rest. */
  completes: () => Promise<boolean>;
}

const UNREACHABLE = 'node.kubernetes.io/unreachable';

const podsOn = (api: Api, node: string) => api.list('v1', 'Pod', { fieldSelector: `spec.nodeName=${node}` });

function tainted(api: Api, node: string, key: string, effect: string) {
  const isIt = (taint: KubeObject) => taint.key === key && taint.effect === effect;
  return until(async () => (await api.get(ref('v1', 'Node', node)))!.spec.taints?.some(isIt), { intervalMs: 300 });
}

/** Does what `kubectl drain` does, but retries at once where that waits 5 s, and needs no time limit. */
export async function drain({ api }: ControlPlane, node: string): Promise<Action> {
  await api.patch(ref('v1', 'Node', node), { spec: { unschedulable: true } });
  await tainted(api, node, 'node.kubernetes.io/unschedulable', 'NoSchedule');
  const listed = (await podsOn(api, node)).filter(({ metadata }) => metadata.ownerReferences?.[0].kind !== 'DaemonSet');
  const waiting = new Set(listed);
  const evict = async (pod: KubeObject) => {
    const { name, uid } = pod.metadata;
    const deleteOptions = { preconditions: { uid } };
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name }, deleteOptions };
    const { status } = await api.fetch('POST', `${await api.pathOf(pod)}/eviction`, eviction);
    if (status !== 429) waiting.delete(pod);
  };
  return {
    retry: () => Promise.all([...waiting].map(evict)),
    async completes() {
      const left = new Set((await podsOn(api, node)).map(({ metadata }) => metadata.uid));
      return listed.every(({ metadata }) => !left.has(metadata.uid));
    },
  };
}

/** Powers nodes off. A loss completes if etcd holds, which no node here can change: only the Pending pods tell. */
export async function lose({ api, kubelet }: ControlPlane, nodes: string[]): Promise<Action> {
  const staysForEver = ({ spec }: KubeObject) =>
    spec.tolerations.find(
      ({ key = UNREACHABLE, effect = 'NoExecute' }) => key === UNREACHABLE && effect === 'NoExecute',
    )?.tolerationSeconds === undefined;
  const powerOff = async (node: string) => {
    await kubelet!.powerOff(node);
    await tainted(api, node, UNREACHABLE, 'NoExecute');
    const timedOut = (pod: KubeObject) => pod.metadata.deletionTimestamp || staysForEver(pod);
    await until(async () => (await podsOn(api, node)).every(timedOut), { intervalMs: 500 });
  };
  await Promise.all(nodes.map(powerOff));
  return { completes: () => Promise.resolve(true) };
}

/** The tests of `kubectl rollout status`. */
function isRolledOut({ kind, spec, status }: KubeObject): boolean {
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0, readyReplicas = 0 } = status;
  if (kind === 'Deployment') return [replicas, updatedReplicas, availableReplicas].every((n) => n === spec.replicas);
  if (kind === 'StatefulSet') {
    const partition = spec.updateStrategy.rollingUpdate?.partition ?? 0;
    return readyReplicas >= spec.replicas && updatedReplicas >= spec.replicas - partition;
  }
  const { desiredNumberScheduled, updatedNumberScheduled = 0, numberAvailable = 0 } = status;
  return Math.min(updatedNumberScheduled, numberAvailable) >= desiredNumberScheduled;
}

/** As `kubectl rollout restart`. */
export async function restart({ api }: ControlPlane, workload: KubeObject): Promise<Action> {
  const annotations = { 'kubectl.kubernetes.io/restartedAt': new Date().toISOString() };
  const { metadata } = await api.patch(workload, { spec: { template: { metadata: { annotations } } } });
  await until(async () => (await api.get(workload))!.status.observedGeneration >= metadata.generation, {
    intervalMs: 300,
  });
  return { completes: async () => isRolledOut((await api.get(workload))!) };
}
