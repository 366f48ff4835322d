import { setTimeout as sleep } from 'node:timers/promises';
import type { Api, KubeObject } from './api.ts';

/** The annotation by which a kubelet leaves its node's volumes to the attach-detach controller. */
export const MANAGED = { 'volumes.kubernetes.io/controller-managed-attach-detach': 'true' };
/** The drivers of the test clusters: one attaches its volumes, and the other only mounts them. */
export const DISK_DRIVER = 'disk.example.com';
export const SHARE_DRIVER = 'share.example.com';

export const CSI_DRIVERS: KubeObject[] = [DISK_DRIVER, SHARE_DRIVER].map((name) => ({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'CSIDriver',
  metadata: { name },
  spec: { attachRequired: name === DISK_DRIVER },
}));

/** Stands in for the CSI attacher. It grants every VolumeAttachment, so only the real controller holds a volume back. */
export class Attacher {
  private readonly api: Api;
  private readonly unwatch: (() => void)[];
  private readonly attached = new Map<string, string[]>();
  private readonly gone = new Set<string>();
  private stopped = false;

  constructor(api: Api) {
    this.api = api;
    this.unwatch = [
      api.watch('storage.k8s.io/v1', 'VolumeAttachment', (type, attachment) => {
        if (type === 'DELETED' || attachment.status?.attached) return;
        // It may be deleted meanwhile.
        api.patch(attachment, { status: { attached: true } }, 'status').catch(() => undefined);
      }),
      api.watch('v1', 'Node', (_type, { metadata, status }) => {
        this.attached.set(metadata.name, status.volumesAttached?.map(({ name }: KubeObject) => name) ?? []);
      }),
      api.watch('v1', 'Pod', (_type, { metadata }) => {
        if (metadata.deletionTimestamp) this.gone.add(metadata.uid);
      }),
    ];
  }

  /** Waits, as a kubelet does, until the pod's node reports its disks attached. False if the pod goes first. */
  async hasVolumes({ metadata, spec }: KubeObject): Promise<boolean> {
    const claims: string[] =
      spec.volumes?.flatMap((each: KubeObject) => each.persistentVolumeClaim?.claimName ?? []) ?? [];
    const disks = (await Promise.all(claims.map((name) => this.diskOf(name, metadata.namespace)))).flat();
    // One look could catch a volume that the controller has just decided to detach.
    for (let seen = 0; seen < 3 && disks.length > 0;) {
      await sleep(100, undefined, { ref: false });
      if (this.stopped || this.gone.has(metadata.uid)) return false;
      seen = disks.every((disk) => this.attached.get(spec.nodeName)?.includes(disk)) ? seen + 1 : 0;
    }
    return true;
  }

  stop(): void {
    this.stopped = true;
    for (const unwatch of this.unwatch) unwatch();
  }

  private async diskOf(name: string, namespace: string): Promise<string[]> {
    const claim = await this.api.get({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name, namespace },
    });
    const metadata = { name: claim!.spec.volumeName };
    const { csi } = (await this.api.get({ apiVersion: 'v1', kind: 'PersistentVolume', metadata }))!.spec;
    return csi?.driver === DISK_DRIVER ? [`kubernetes.io/csi/${csi.driver}^${csi.volumeHandle}`] : [];
  }
}
