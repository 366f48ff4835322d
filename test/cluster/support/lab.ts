import type { DisruptionStep } from '../../../src/index.ts';
import { drain, lose, restart } from './actions.ts';
import type { Action } from './actions.ts';
import { Attacher, CSI_DRIVERS } from './attacher.ts';
import { WORKLOAD_CONTROLLERS } from './components.ts';
import { startControlPlane, until } from './control-plane.ts';
import type { ControlPlane, KubeObject } from './control-plane.ts';
import { CRASHES, isolate, isolatedName, SCENARIO, TOLERATION_SECONDS } from './isolate.ts';
import { ReadyWatch } from './ready-watch.ts';
import { Rest } from './rest.ts';

/** A small cluster, and what is done to it: the same as `simulate` takes. */
export interface Experiment {
  id: string;
  /** A Pod with an owner is not created: it says on which node one of that owner's pods runs, and whether it is Ready. */
  objects: KubeObject[];
  disruptions?: DisruptionStep[];
  /** The name of a workload. */
  rollout?: string;
  /** What a stand-in for the autoscaler creates, once the first step can go no further. */
  nodesAdded?: KubeObject[];
}

export interface Result {
  completes: boolean;
  pendingAfter: number;
}

const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet'];
const NAMESPACED = [
  ...[...WORKLOADS, 'ReplicaSet', 'ControllerRevision'].map((kind) => ['apps/v1', kind]),
  ['batch/v1', 'Job'],
  ['v1', 'Pod'],
  ['v1', 'PersistentVolumeClaim'],
  ['v1', 'ResourceQuota'],
  ['policy/v1', 'PodDisruptionBudget'],
] as [string, string][];
const CLUSTER_WIDE = [
  ['v1', 'Node'],
  ['v1', 'PersistentVolume'],
  ['scheduling.k8s.io/v1', 'PriorityClass'],
] as const;
const SCHEDULER = { percentageOfNodesToScore: 100, config: { podMaxBackoffSeconds: 1 } };

const VOLUME_CONTROLLERS = {
  names: [...WORKLOAD_CONTROLLERS, 'attachdetach', 'persistentvolume-binder'],
  flags: ['--pvclaimbinder-sync-period=1s'],
};
/** The controller looks only every half second whether an attach or detach is done. */
const ROUNDS_WITH_VOLUMES = 6;

const JOB_CONTROLLERS = { names: [...WORKLOAD_CONTROLLERS, 'job'] };

export const hasFailed = ({ status }: KubeObject): boolean =>
  status.conditions?.some(({ type }: KubeObject) => type === 'Failed' || type === 'FailureTarget') ?? false;

const isLayout = ({ kind, metadata }: KubeObject) => kind === 'Pod' && metadata.ownerReferences;

/** Runs many experiments side by side on the real scheduler and controllers, each on nodes and namespaces of its own. */
export class Lab {
  readonly plane: ControlPlane;
  private readonly rest: Rest;
  readonly readyPods: ReadyWatch;
  private readonly installed = new Map<string, KubeObject[]>();

  private readonly attacher: Attacher | undefined;

  private constructor(plane: ControlPlane, attacher?: Attacher) {
    this.attacher = attacher;
    this.plane = plane;
    this.readyPods = new ReadyWatch(plane.api);
    this.rest = new Rest(plane.api, attacher && ROUNDS_WITH_VOLUMES);
  }

  /** With `attaches`, a pod starts only once the real controller has attached its volumes. With `jobs`, Jobs run. */
  static async start({ attaches = false, jobs = false, quotas = false } = {}): Promise<Lab> {
    let attacher: Attacher | undefined;
    const plane = await startControlPlane({
      apiServerFlags: [`--default-unreachable-toleration-seconds=${TOLERATION_SECONDS}`],
      controllers:
        (attaches && VOLUME_CONTROLLERS) ||
        (jobs && JOB_CONTROLLERS) ||
        (quotas ? { names: [...WORKLOAD_CONTROLLERS, 'resourcequota'] } : {}),
      kubelet: {
        becomesReady: ({ metadata }) => !metadata.annotations?.[CRASHES],
        hasVolumes: async (pod) => attacher?.hasVolumes(pod) ?? true,
      },
    });
    if (attaches) {
      await Promise.all(CSI_DRIVERS.map((driver) => plane.api.create(driver)));
      attacher = new Attacher(plane.api);
    }
    return new Lab(plane, attacher);
  }

  async install(experiments: Experiment[]): Promise<void> {
    await this.plane.scheduler?.stop();
    await Promise.all(experiments.map(({ id, objects }) => this.create(id, isolate(id, objects))));
    await this.plane.startScheduler(SCHEDULER);
    await this.settle();
  }

  /** One experiment's cluster, as `kubectl get` would give it. */
  async dump(id: string): Promise<KubeObject[]> {
    const lists = await Promise.all([
      ...CLUSTER_WIDE.map(([version, kind]) =>
        this.plane.api.list(version, kind, { labelSelector: `${SCENARIO}=${id}` }),
      ),
      ...NAMESPACED.map(([version, kind]) => this.list(id, version, kind)),
    ]);
    return lists.flat();
  }

  pods(id: string): Promise<KubeObject[]> {
    return this.list(id, 'v1', 'Pod');
  }

  /** Takes each experiment's steps in order. A drain that never ends holds up those after it. */
  async run(experiments: Experiment[]): Promise<Map<string, Result>> {
    const failed = new Set<string>();
    this.readyPods.reset();
    let going = experiments;
    for (let step = 0; going.length > 0; step++) {
      // The scheduler places a rollout's first pods before any of them is Ready, as it does with real containers.
      const actions = await this.plane.kubelet!.holding(async () => {
        const begun = await Promise.all(going.map((experiment) => this.begin(experiment, step)));
        await this.rest.reached();
        return begun;
      });
      await this.addNodes(step === 0 ? going.flatMap(({ nodesAdded = [] }) => nodesAdded) : [], actions);
      do await this.settle(actions);
      while (await this.jobsCatchUp());
      const completed = await Promise.all(actions.map((action) => action.completes()));
      for (const [at, { id }] of going.entries()) if (!completed[at]) failed.add(id);
      going = going.filter(({ disruptions = [] }, at) => disruptions[step + 1] && completed[at]);
    }
    const results = experiments.map(async ({ id }): Promise<[string, Result]> => {
      const pendingAfter = (await this.pods(id)).filter(({ spec }) => !spec.nodeName).length;
      return [id, { completes: !failed.has(id), pendingAfter }];
    });
    return new Map(await Promise.all(results));
  }

  async addNodes(nodes: KubeObject[], actions: Action[] = []): Promise<void> {
    if (nodes.length === 0) return;
    await this.settle(actions);
    // An autoscaler's node has its DaemonSet pods before it takes others, so it starts cordoned.
    await Promise.all(nodes.map((node) => this.plane.api.create({ ...node, spec: { unschedulable: true } })));
    await this.settle(actions);
    await Promise.all(nodes.map((node) => this.plane.api.patch(node, { spec: { unschedulable: false } })));
    await this.settle(actions);
  }

  async stop(): Promise<void> {
    this.rest.stop();
    this.readyPods.stop();
    this.attacher?.stop();
    await this.plane.stop();
  }

  /** The Job controller acts a second late, and backs off before it replaces a pod. True if it had anything left to do. */
  private async jobsCatchUp(): Promise<boolean> {
    const { api } = this.plane;
    const lags = async () => {
      const jobs = await api.list('batch/v1', 'Job');
      const pods = jobs.length > 0 ? await api.list('v1', 'Pod', { labelSelector: 'job-name' }) : [];
      return jobs.some((job) => {
        const own = pods.filter(({ metadata }) => metadata.ownerReferences[0].uid === job.metadata.uid);
        if (own.some(({ metadata }) => metadata.deletionTimestamp)) return true;
        if (hasFailed(job)) return own.length > 0;
        return !job.status.succeeded && own.length < job.spec.parallelism;
      });
    };
    if (!(await lags())) return false;
    await until(async () => !(await lags()), { what: 'the Job controller', intervalMs: 500, timeoutMs: 120_000 });
    return true;
  }

  private async list(id: string, apiVersion: string, kind: string): Promise<KubeObject[]> {
    const namespaces = this.installed.get(id)!.filter((object) => object.kind === 'Namespace');
    const lists = namespaces.map(({ metadata }) => this.plane.api.list(apiVersion, kind, { namespace: metadata.name }));
    return (await Promise.all(lists)).flat();
  }

  private async begin({ id, disruptions, rollout }: Experiment, step: number): Promise<Action> {
    const objects = this.installed.get(id)!;
    const disruption = disruptions?.[step];
    if (!disruption) {
      return restart(
        this.plane,
        objects.find(({ kind, metadata }) => WORKLOADS.includes(kind) && metadata.name === rollout)!,
      );
    }
    if ('drain' in disruption) return drain(this.plane, isolatedName(id, disruption.drain));
    const [key, value] = disruption.lose.split('=') as [string, string?];
    if (value === undefined) return lose(this.plane, [isolatedName(id, key)]);
    // The zone may have gained nodes since the experiment was installed.
    const nodes = (await this.dump(id)).filter(
      ({ kind, metadata }) => kind === 'Node' && metadata.labels[key] === value,
    );
    return lose(
      this.plane,
      nodes.map(({ metadata }) => metadata.name),
    );
  }

  /** Waits for rest, with `actions` trying again meanwhile. */
  async settle(actions: Action[] = []): Promise<void> {
    const { api, kubelet } = this.plane;
    // An evicted pod must last until its PDB has seen it go, or a successor of the same name counts as disrupted.
    const retry = () =>
      kubelet!.holding(async () => {
        await Promise.all(actions.map(async (action) => action.retry?.()));
        const pdbs = () => api.list('policy/v1', 'PodDisruptionBudget');
        await until(async () => (await pdbs()).every(({ status }) => !status.disruptedPods));
      });
    await this.rest.reached(retry);
    // The scheduler tries each waiting pod again within five minutes, and some only then. A new one does so now.
    const waiting = async () =>
      (await api.list('v1', 'Pod', { fieldSelector: 'spec.nodeName=' })).map(({ metadata }) => metadata.uid).join();
    let before;
    let after = await waiting();
    do {
      await this.plane.startScheduler(SCHEDULER);
      await this.rest.reached(retry);
      [before, after] = [after, await waiting()];
    } while (before !== after || (await this.retriesCreation(retry)));
  }

  /**
   * A controller whose pod a quota refused backs off for minutes, and a Recreate rollout beside a pod that has ended
   * waits for its progress deadline (`recreate.test.ts`). A change to its object has each try again now.
   */
  private async retriesCreation(retry: () => Promise<unknown>): Promise<boolean> {
    const { api } = this.plane;
    const hasQuotas = (await api.list('v1', 'ResourceQuota')).length > 0;
    const hasEnded = (await api.list('v1', 'Pod', { fieldSelector: 'status.phase=Failed' })).length > 0;
    if (!hasQuotas && !hasEnded) return false;
    const pods = async () => (await api.list('v1', 'Pod')).map(({ metadata }) => metadata.uid).join();
    const before = await pods();
    const kinds = hasQuotas ? ['ReplicaSet', 'StatefulSet', 'DaemonSet'] : ['Deployment'];
    const owners = await Promise.all(kinds.map((kind) => api.list('apps/v1', kind)));
    const annotations = { 'example.com/retry': String(Date.now()) };
    await Promise.all(owners.flat().map((owner) => api.patch(owner, { metadata: { annotations } })));
    await this.rest.reached(retry);
    return before !== (await pods());
  }

  private async create(id: string, objects: KubeObject[]): Promise<void> {
    const { api } = this.plane;
    this.installed.set(id, objects);
    const layout = objects.filter(isLayout);
    const isOccupied = ({ metadata }: KubeObject) => layout.some(({ spec }) => spec.nodeName === metadata.name);
    const isUnready = ({ metadata }: KubeObject) =>
      layout.some((pod) => pod.metadata.labels.app === metadata.name && pod.status.conditions?.[0].status === 'False');
    const last = ({ kind }: KubeObject) => Number(kind === 'Pod' || WORKLOADS.includes(kind));
    for (const object of objects.filter((each) => !isLayout(each)).sort((a, b) => last(a) - last(b))) {
      if (last(object) && isUnready(object)) object.spec.template.metadata.annotations = { [CRASHES]: 'true' };
      // Pods that already run came before their node's taints.
      await api.create(isOccupied(object) ? { ...object, spec: {} } : object);
    }
    for (const pod of layout) await this.bindOneLike(pod);
    for (const node of objects.filter(isOccupied)) await api.patch(node, { spec: node.spec ?? {} });
  }

  private async bindOneLike({ metadata: { namespace, labels }, spec: { nodeName } }: KubeObject): Promise<void> {
    const { api } = this.plane;
    const mayGoThere = ({ metadata, spec }: KubeObject) =>
      metadata.ownerReferences[0].kind !== 'DaemonSet' || JSON.stringify(spec.affinity).includes(nodeName);
    const query = { namespace, labelSelector: `app=${labels.app}`, fieldSelector: 'spec.nodeName=' };
    const pod = await until(async () => (await api.list('v1', 'Pod', query)).find(mayGoThere));
    const binding = { metadata: { name: pod.metadata.name }, target: { kind: 'Node', name: nodeName } };
    await api.call('POST', `${await api.pathOf(pod)}/binding`, binding);
  }
}
