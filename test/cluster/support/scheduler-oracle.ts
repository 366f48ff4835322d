import { ApiError, until } from './control-plane.ts';
import type { ControlPlane, KubeObject } from './control-plane.ts';
import type { SchedulingCase } from './random/scheduling-case.ts';

/** What kube-scheduler did with one pod. */
export interface Answer {
  node?: string;
  /** By node and plugin. Empty if only one node was feasible. */
  scores: Record<string, Record<string, number>>;
  message?: string;
  nominated?: string;
  victims: string[];
}

const disabled = { disabled: [{ name: 'VolumeBinding' }] };

function schedulerOptions(version: string, profiles: readonly KubeObject[] = [{}]) {
  // With preemption in step, the victims are gone by the time that the pod is nominated. The gate came in 1.32.
  const inStep = Number(version.split('.')[1]) >= 32 ? ['--feature-gates=SchedulerAsyncPreemption=false'] : [];
  return {
    // A probe does not bind its claims, so that it leaves no trace.
    config: {
      profiles: profiles.map((each) => ({
        ...each,
        plugins: { ...each.plugins, reserve: disabled, preBind: disabled },
      })),
    },
    flags: ['--vmodule=schedule_one=10,eventhandlers=4', ...inStep],
  };
}

/** An ephemeral volume's claim comes after its pod, and reaches the scheduler's two caches at different times. */
const CLAIM_NOT_SEEN_YET = /waiting for ephemeral volume|could not find v1.PersistentVolumeClaim/;

const QUICKLY = { intervalMs: 2 };

export const nameOf = ({ metadata }: KubeObject) => `${metadata.namespace}/${metadata.name}`;

const isRefusal = (error: unknown) => error instanceof ApiError && [403, 422].includes(error.status);

/** Asks the real scheduler about pods, each alone against one cluster. */
export class SchedulerOracle {
  readonly stop: () => void;
  private readonly plane: ControlPlane;
  /** Each pod as it was when the scheduler first had its say, by uid. */
  private readonly verdicts = new Map<string, KubeObject>();
  private objects: KubeObject[] = [];
  private placed: KubeObject[] = [];

  constructor(plane: ControlPlane) {
    this.plane = plane;
    this.stop = plane.api.watch('v1', 'Pod', (_type, pod) => {
      const decided = pod.spec.nodeName || pod.status.conditions?.length;
      const early = !pod.spec.nodeName && CLAIM_NOT_SEEN_YET.test(pod.status.conditions?.[0].message ?? '');
      if (decided && !early && !this.verdicts.has(pod.metadata.uid)) this.verdicts.set(pod.metadata.uid, pod);
    });
  }

  /** Such as v1.34.3. */
  async version(): Promise<string> {
    const { major, minor, gitVersion } = await this.plane.api.call('GET', '/version');
    return gitVersion.startsWith('v1.') ? gitVersion : `v${major}.${minor}`;
  }

  /** Replaces the cluster, and gives its objects as a dump would have them. */
  async load({ objects, placed }: SchedulingCase, profiles?: readonly KubeObject[]): Promise<KubeObject[]> {
    const { api } = this.plane;
    await this.plane.scheduler?.stop();
    const old = [...this.placed, ...this.objects].filter(({ kind }) => kind !== 'Namespace');
    await Promise.all(old.map((object) => api.delete(object)));

    const create = async (object: KubeObject) => {
      await api.create(object);
      if (object.kind === 'PersistentVolume') await api.patch(object, { status: object.status }, 'status');
    };
    await Promise.all(objects.filter(({ kind }) => kind === 'Namespace').map(create));
    await Promise.all(objects.filter(({ kind }) => kind !== 'Namespace').map(create));
    this.objects = objects;
    this.placed = (await Promise.all(placed.map(async (pod) => ((await this.place(pod)) ? [pod] : [])))).flat();
    await Promise.all(objects.filter(({ kind }) => kind === 'PodDisruptionBudget').map((each) => this.count(each)));
    // A scheduler that starts now knows all of it before it takes a pod.
    await this.plane.startScheduler(schedulerOptions(await this.version(), profiles));
    return Promise.all([...objects, ...this.placed].map(async (object) => (await api.get(object))!));
  }

  /** Undefined if the API server refuses the pod. The cluster is left as it was. */
  async ask(probe: KubeObject): Promise<Answer | undefined> {
    const { api } = this.plane;
    const created = await this.admit(probe);
    if (!created) return undefined;
    const { spec, status } = await until(() => this.verdicts.get(created.metadata.uid), QUICKLY);
    const pods = status.nominatedNodeName ? await api.list('v1', 'Pod') : [];
    const leaving = new Set(pods.filter(({ metadata }) => metadata.deletionTimestamp).map(nameOf));
    const victims = this.placed.filter((pod) => leaving.has(nameOf(pod)) && !pod.metadata.deletionGracePeriodSeconds);
    const answer = {
      node: spec.nodeName,
      scores: this.scoresOf(probe),
      message: spec.nodeName ? undefined : status.conditions[0].message,
      nominated: spec.nodeName ? undefined : status.nominatedNodeName,
      victims: victims.map(nameOf).sort(),
    };
    await this.noticed(`Delete event for ${spec.nodeName ? '' : 'un'}scheduled pod`, probe, () => api.delete(probe));
    for (const victim of victims) {
      await this.noticed('Delete event for scheduled pod', victim, () => api.delete(victim));
      await this.noticed('Update event for scheduled pod', victim, () => this.place(victim));
    }
    return answer;
  }

  private async admit(pod: KubeObject): Promise<KubeObject | undefined> {
    // A release that lacks a field drops it, as it does for any client that is not strict.
    const path = `/api/v1/namespaces/${pod.metadata.namespace}/pods?fieldValidation=Ignore`;
    const created = await this.plane.api
      .call('POST', path, pod)
      .catch((error) => (isRefusal(error) ? undefined : Promise.reject(error)));
    if (created) await this.makeEphemeralClaims(created);
    return created;
  }

  /** Stands in for the ephemeral volume controller. */
  private async makeEphemeralClaims({ metadata: { name, namespace, uid }, spec }: KubeObject): Promise<void> {
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Pod', name, uid, controller: true }];
    for (const volume of spec.volumes?.filter((each: KubeObject) => each.ephemeral) ?? []) {
      const metadata = { name: `${name}-${volume.name}`, namespace, ownerReferences };
      const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata };
      await this.plane.api.create({ ...claim, spec: volume.ephemeral.volumeClaimTemplate.spec });
    }
  }

  private async place(pod: KubeObject): Promise<boolean> {
    const { api } = this.plane;
    if (!(await this.admit(pod))) return false;
    await api.patch(pod, { status: pod.status }, 'status');
    const gracePeriodSeconds = pod.metadata.deletionGracePeriodSeconds;
    if (gracePeriodSeconds && pod.status.phase === 'Running') await api.delete(pod, { gracePeriodSeconds });
    return true;
  }

  /** Stands in for the disruption controller, which would change the count while victims are put back. */
  private async count(pdb: KubeObject): Promise<void> {
    const healthy = this.placed.filter(
      ({ metadata, status }) =>
        metadata.namespace === pdb.metadata.namespace &&
        metadata.labels.app === pdb.spec.selector.matchLabels.app &&
        status.phase === 'Running' &&
        !metadata.deletionGracePeriodSeconds,
    );
    const disruptionsAllowed = Math.max(0, healthy.length - pdb.spec.minAvailable);
    await this.plane.api.patch(pdb, { status: { disruptionsAllowed } }, 'status');
  }

  /** Makes a change, and waits until the scheduler's log shows that it knows. */
  private async noticed(event: string, pod: KubeObject, change: () => Promise<unknown>): Promise<void> {
    const log = () => this.plane.scheduler!.log();
    const from = log().length;
    await change();
    const line = `"${event}" pod="${nameOf(pod)}"`;
    await until(() => log().includes(line, from), { ...QUICKLY, what: line });
  }

  private scoresOf(pod: KubeObject): Answer['scores'] {
    const line = new RegExp(
      `scored node for pod" pod="${nameOf(pod)}" plugin="(\\w+)" node="(\\w+)" score=(\\d+)`,
      'g',
    );
    const scores: Answer['scores'] = {};
    for (const [, plugin, node, score] of this.plane.scheduler!.log().matchAll(line)) {
      (scores[node!] ??= {})[plugin!] = Number(score);
    }
    return scores;
  }
}
