import type { Document, Documents, NotModelled } from '../model/document.ts';
import type { Workload } from '../model/pod.ts';
import type { Hooks } from '../simulate/hooks.ts';

export interface PlatformOptions {
  /** A preset that supplies nodes where the input has none. */
  topology?: string;
  platform?: 'openshift' | 'kubernetes';
  openshiftVersion?: string;
}

/** Documents with more added or changed, and what that step had to assume or found lacking. */
export interface Expansion {
  documents: Document[];
  gaps: string[];
  notModelled: NotModelled[];
}

export interface Platform {
  name: 'Kubernetes' | 'OpenShift';
  /** In OpenShift's words, where known. */
  topology: { controlPlane: string | null; infrastructure: string | null };
  hooks: Hooks;
  /** Whether the platform manages the workload, so that the cluster's owner cannot edit it. */
  owns: (workload: Workload) => boolean;
}

export function detectPlatform(documents: Documents, _options: PlatformOptions): Platform {
  const openshift = documents.all.some(({ object }) => object.metadata.namespace === 'openshift-etcd');
  return {
    name: openshift ? 'OpenShift' : 'Kubernetes',
    topology: { controlPlane: null, infrastructure: null },
    hooks: {},
    owns: ({ ref }) => openshift && /^(openshift|kube)-/.test(ref.namespace),
  };
}
