// Finds which release of Kubernetes the input is to be judged by.
import { CLUSTER_REF } from '../model/document.ts';
import type { Documents, NotModelled } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import { DEFAULT_VERSION, featuresOf } from '../model/features.ts';
import type { Features, Version } from '../model/features.ts';
import type { KubeObject, NodeObject } from '../model/objects.ts';
import { VERSION_GROUP } from '../model/schema/scheduler.ts';

/** The release whose behaviour a result follows. */
export interface KubernetesRelease {
  /** Such as `1.31` or `1.31.4`. */
  version: string;
  source: 'option' | 'server' | 'OpenShift' | 'nodes' | 'default';
  /** The nearest release that is modelled, such as `1.31`. */
  modelledAs: string;
  /** Whether Stowage was compared with the real scheduler of this release. */
  compared: boolean;
}

const OLDEST = 29;
const NEWEST = 37;
/** The patch of each release that was compared. A release that is given without a patch stands for it. */
const COMPARED = new Map([
  [29, 4],
  [30, 3],
  [31, 4],
  [32, 3],
  [33, 4],
  [34, 3],
]);

interface Written {
  minor: number;
  patch?: number;
}

/** Such as 1.31, v1.31.4, 1.31.x, v1.31.4-eks-2d5f260 and v1.31.4+k3s1. */
function parse(text: unknown): Written | undefined {
  const match = typeof text === 'string' && /^v?1\.(\d{1,3})(?:\.(?:(\d{1,4})|x))?(?:[-+][\w.+-]*)?$/.exec(text.trim());
  return match ? { minor: Number(match[1]), patch: match[2] === undefined ? undefined : Number(match[2]) } : undefined;
}

/** Returns the release that the user gave. It throws if that is no release. */
export function statedKubernetesVersion(stated: string): string {
  if (parse(stated)) return stated;
  throw new InputError(
    `--kubernetes-version takes a Kubernetes release such as "1.31" or "1.31.4", not ${JSON.stringify(stated)}`,
  );
}

/** No kubelet may be newer than the control plane, so the newest is the nearest to it. */
function ofNodes(documents: Documents): Written | undefined {
  return documents
    .of<NodeObject>('Node')
    .flatMap(({ object }) => parse(object.status?.nodeInfo?.kubeletVersion) ?? [])
    .sort((a, b) => b.minor - a.minor || (b.patch ?? 0) - (a.patch ?? 0))[0];
}

/** OpenShift 4.16 is Kubernetes 1.29, and 5.0 follows 4.22. Only the nodes can tell the patch. */
function ofOpenShift(version: string | undefined, nodes: Written | undefined): Written | undefined {
  const [, major, own] = /^v?([345])\.(\d+)/.exec(version ?? '') ?? [];
  if (!major) return undefined;
  const minor = Number(own) + { 3: 0, 4: 13, 5: 36 }[major as '3' | '4' | '5'];
  return nodes?.minor === minor ? nodes : { minor };
}

export function detectRelease(
  documents: Documents,
  stated: string | undefined,
  openshift: { stated?: string; found?: string },
): { release: KubernetesRelease; features: Features } {
  const nodes = ofNodes(documents);
  const server = documents.of<KubeObject & { gitVersion?: string }>('ServerVersion', VERSION_GROUP).at(-1);
  const sources: [KubernetesRelease['source'], Written | undefined][] = [
    ['option', stated === undefined ? undefined : parse(statedKubernetesVersion(stated))],
    ['OpenShift', ofOpenShift(openshift.stated, nodes)],
    ['server', parse(server?.object.gitVersion)],
    ['OpenShift', ofOpenShift(openshift.found, nodes)],
    ['nodes', nodes],
  ];
  const [source, written = { minor: DEFAULT_VERSION.minor }] = sources.find(([, each]) => each) ?? ['default'];
  const minor = Math.min(NEWEST, Math.max(OLDEST, written.minor));
  const version: Version = { minor, patch: written.patch ?? COMPARED.get(minor) ?? Infinity };
  const features = featuresOf(version);
  return {
    release: {
      version: [1, written.minor, written.patch].filter((part) => part !== undefined).join('.'),
      source,
      modelledAs: `1.${minor}`,
      compared: COMPARED.has(written.minor),
    },
    // Where nothing gives the release, a DeviceClass that names a resource is itself the sign of a new one.
    features: source === 'default' ? { ...features, draExtendedResource: true } : features,
  };
}

function isModelled({ version, modelledAs }: KubernetesRelease): boolean {
  return `${version}.`.startsWith(`${modelledAs}.`);
}

/** Says so if the release is outside the range, or was never compared. */
export function releaseCaveats(release: KubernetesRelease): NotModelled[] {
  const { version, modelledAs, compared } = release;
  if (compared) return [];
  const reason = isModelled(release)
    ? `Kubernetes ${modelledAs} is modelled from its release notes, and was never compared with the real scheduler`
    : `Kubernetes ${version} is outside the range that is modelled, 1.${OLDEST} to 1.${NEWEST}, and is assumed to behave as ${modelledAs}`;
  return [{ object: CLUSTER_REF, reason }];
}

const SOURCES: Record<KubernetesRelease['source'], string> = {
  option: 'as --kubernetes-version says',
  server: 'the release of the API server',
  OpenShift: 'which this OpenShift release is built on',
  nodes: 'the release of the newest kubelet',
  default: 'the default; --kubernetes-version sets another',
};

export function describeRelease(release: KubernetesRelease): string {
  const { version, source, modelledAs } = release;
  return isModelled(release)
    ? `Judged as Kubernetes ${version}, ${SOURCES[source]}.`
    : `Judged as Kubernetes ${modelledAs}, the nearest that is modelled to ${version}, ${SOURCES[source]}.`;
}
