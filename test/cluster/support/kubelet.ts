import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, ref } from './api.ts';
import type { Api, KubeObject } from './api.ts';

export interface KubeletOptions {
  /** Whether a pod passes its readiness probe once it runs. All do by default. */
  readonly becomesReady?: (pod: KubeObject) => boolean;
  /** Resolves once a pod's volumes are there, or to false if they never will be. */
  readonly hasVolumes?: (pod: KubeObject) => Promise<boolean>;
}

/** A Ready Node. It stays so without heartbeats. */
export function readyNode(
  name: string,
  { labels = {}, taints = [], allocatable = {} }: { labels?: object; taints?: object[]; allocatable?: object } = {},
): KubeObject {
  const resources = { cpu: '8', memory: '32Gi', pods: '110', ...allocatable };
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux', ...labels } },
    spec: { taints },
    status: { capacity: resources, allocatable: resources, conditions: [{ type: 'Ready', status: 'True' }] },
  };
}

/** Stands in for the kubelet of every node: bound pods become Running and Ready, and terminating ones go at once. */
export class Kubelet {
  readonly stop: () => void;
  private readonly api: Api;
  private readonly becomesReady: (pod: KubeObject) => boolean;
  private readonly hasVolumes: KubeletOptions['hasVolumes'];
  private readonly dead = new Set<string>();
  private stopped = false;
  private hold?: Promise<unknown>;

  constructor(api: Api, { becomesReady = () => true, hasVolumes }: KubeletOptions = {}) {
    this.api = api;
    this.becomesReady = becomesReady;
    this.hasVolumes = hasVolumes;
    const unwatch = api.watch('v1', 'Pod', (type, pod) => {
      if (type !== 'DELETED') void this.tend(pod);
    });
    this.stop = () => {
      this.stopped = true;
      unwatch();
    };
  }

  /**
   * Stops serving a node, and marks it Unknown and its pods unready, as the node lifecycle controller does when
   * heartbeats cease. That controller then taints it.
   */
  async powerOff(node: string): Promise<void> {
    this.dead.add(node);
    const pods = await this.api.list('v1', 'Pod', { fieldSelector: `spec.nodeName=${node}` });
    await Promise.all(pods.map((pod) => this.report(pod, {}, false)));
    const now = new Date().toISOString();
    const conditions = [{ type: 'Ready', status: 'Unknown', lastHeartbeatTime: now, lastTransitionTime: now }];
    await this.api.patch(ref('v1', 'Node', node), { status: { conditions } }, 'status');
  }

  /** Reports that the pod's containers have exited. */
  end(pod: KubeObject, exitCode: number): Promise<void> {
    const state = { terminated: { exitCode, finishedAt: new Date().toISOString() } };
    const containerStatuses = pod.spec.containers.map(({ name, image }: KubeObject) => ({ name, image, state }));
    return this.report(pod, { phase: exitCode === 0 ? 'Succeeded' : 'Failed', containerStatuses }, false);
  }

  /** Starts and ends no pod until `work` is done, as real containers take a while over both. */
  async holding<T>(work: () => Promise<T>): Promise<T> {
    const result = work();
    this.hold = result.catch(() => undefined);
    return result;
  }

  private async tend(pod: KubeObject): Promise<void> {
    await this.hold;
    if (this.stopped || !pod.spec.nodeName || this.dead.has(pod.spec.nodeName)) return;
    // The uid keeps a late call from touching a StatefulSet's next pod of the same name.
    const { uid, deletionTimestamp, finalizers } = pod.metadata;
    try {
      // What a finalizer keeps is seen to end.
      if (deletionTimestamp && finalizers && !/Failed|Succeeded/.test(pod.status.phase)) await this.end(pod, 143);
      else if (deletionTimestamp) await this.api.delete(pod, { gracePeriodSeconds: 0, preconditions: { uid } });
      else if (pod.status.phase === 'Pending') await this.start(pod);
    } catch (error) {
      if (error instanceof ApiError && error.status < 500) return;
      await sleep(200, undefined, { ref: false });
      await this.tend(pod);
    }
  }

  private async start(pod: KubeObject): Promise<void> {
    if (this.hasVolumes && !(await this.hasVolumes(pod))) return;
    return this.report(pod, { phase: 'Running', startTime: new Date().toISOString() }, this.becomesReady(pod));
  }

  private async report(pod: KubeObject, fields: object, ready: boolean): Promise<void> {
    const state = { status: ready ? 'True' : 'False', lastTransitionTime: new Date().toISOString() };
    const conditions = ['Ready', 'ContainersReady'].map((type) => ({ type, ...state }));
    const patch = { metadata: { uid: pod.metadata.uid }, status: { ...fields, conditions } };
    const path = `${await this.api.pathOf(pod)}/status`;
    await this.api.call('PATCH', path, patch, 'application/strategic-merge-patch+json');
  }
}
