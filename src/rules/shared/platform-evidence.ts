// What shows that a workload runs on only some operating systems or architectures.
import { groupBy, unique } from '../../model/collections.ts';
import type { Documents } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import type { Container, PodObject, PodSpec } from '../../model/objects.ts';
import { activePods, type Pod, podName, type Workload } from '../../model/pod.ts';
import { LINUX_SETTINGS } from '../../model/schema/os-settings.ts';
import { labelOf, requiredNodeTerms } from '../../model/selector.ts';
import { count, listOf } from '../../model/words.ts';

export const PLATFORM_LABELS = ['kubernetes.io/os', 'kubernetes.io/arch'] as const;
export type PlatformLabel = (typeof PLATFORM_LABELS)[number];

export interface PlatformEvidence {
  /** The label's values on which it can run, as far as is known. */
  runsOn: string[];
  /** Whether it evidently cannot run where the label has this value. */
  excludes: (value: string) => boolean;
  /** Completes "..., as". */
  because: string;
  /** False where a failure might have another cause. */
  certain: boolean;
}

export function nodePlatform({ labels }: Node, key: PlatformLabel): string | undefined {
  return labelOf(labels, key) ?? labelOf(labels, `beta.${key}`);
}

function containersOf({ containers = [], initContainers = [] }: PodSpec): Container[] {
  return [...containers, ...initContainers];
}

function only(value: string, because: string): PlatformEvidence {
  return { runsOn: [value], excludes: (other) => other !== value, because, certain: true };
}

/** Without the registry's host and the digest, whose words say nothing of the image. */
function imageName(image: string): string {
  return image.replace(/@.*/, '').replace(/^[^/]*[.:][^/]*\//, '');
}

function imageWith(spec: PodSpec, words: string): string | undefined {
  const pattern = new RegExp(`(^|[-_./:])(${words})($|[-_./:])`, 'i');
  return containersOf(spec).find(({ image = '' }) => pattern.test(imageName(image)))?.image;
}

const ARCHITECTURES: Record<string, string> = {
  amd64: 'amd64|x86[-_]64',
  arm64: 'arm64|arm64v8|aarch64',
  arm: 'arm32v[567]|armv[67]l?|armhf',
  ppc64le: 'ppc64le',
  s390x: 's390x',
  riscv64: 'riscv64',
};

function writtenArchitecture(spec: PodSpec): PlatformEvidence | undefined {
  const named = Object.entries(ARCHITECTURES).flatMap(([name, words]) => {
    const image = imageWith(spec, words);
    return image ? { name, image } : [];
  });
  if (named.length !== 1) return undefined;
  const { name, image } = named[0]!;
  const evidence = only(name, `its image ${image} is named for ${name}`);
  // Many 64-bit ARM processors also run 32-bit programs.
  return name === 'arm' ? { ...evidence, excludes: (value) => !value.startsWith('arm') } : evidence;
}

function linuxSign(spec: PodSpec): string | undefined {
  const contexts = [spec, ...containersOf(spec)].map(({ securityContext }) => securityContext ?? {});
  const setting = LINUX_SETTINGS.find((name) => contexts.some((context) => name in context));
  const field = setting ? `securityContext.${setting}` : (['hostPID', 'hostIPC'] as const).find((name) => spec[name]);
  if (field) return `it sets ${field}, which only Linux has`;
  const path = spec.volumes?.find(({ hostPath }) =>
    /^\/(proc|sys|dev|lib\/modules|var\/log\/journal)(\/|$)|\.sock$/.test(hostPath?.path ?? ''),
  );
  if (path) return `it mounts the host's ${path.hostPath!.path}, which only Linux has`;
  const image = imageWith(spec, 'alpine[\\d.]*|distroless|bookworm|bullseye|ubuntu[\\d.]*|ubi\\d+');
  return image && `its image ${image} is built on Linux`;
}

function windowsSign(spec: PodSpec): string | undefined {
  if ([spec, ...containersOf(spec)].some(({ securityContext }) => securityContext?.['windowsOptions']))
    return 'it sets securityContext.windowsOptions';
  const path = spec.volumes?.find(({ hostPath }) => /^([a-z]:[\\/]|\\\\)/i.test(hostPath?.path ?? ''));
  if (path) return `it mounts the host's ${path.hostPath!.path}`;
  const image = imageWith(spec, 'nanoserver|(windows)?servercore|ltsc20\\d\\d');
  return image && `its image ${image} is built on Windows`;
}

function selectsWindows(spec: PodSpec): boolean {
  const isOs = (key: string): boolean => key.endsWith('kubernetes.io/os');
  const expressions = (requiredNodeTerms(spec) ?? []).flatMap(({ matchExpressions = [] }) => matchExpressions);
  return (
    Object.entries(spec.nodeSelector ?? {}).some(
      ([key, value]) => (isOs(key) && value === 'windows') || key.endsWith('/windows-build'),
    ) || expressions.some(({ key, operator, values }) => isOs(key) && operator === 'In' && values?.includes('windows'))
  );
}

function writtenOs(spec: PodSpec): PlatformEvidence | undefined {
  const [linux, windows] = [linuxSign(spec), windowsSign(spec)];
  if (windows) return linux ? undefined : only('windows', windows);
  // A Windows kubelet ignores most Linux settings, so they do not outweigh a choice of Windows.
  return linux && !selectsWindows(spec) ? only('linux', linux) : undefined;
}

/** Why the containers of each failing pod wait, by `namespace/name`. */
export type Failures = ReadonlyMap<string, { reason?: string; message?: string }>;

export function failuresIn(documents: Documents): Failures {
  return new Map(
    documents.of<PodObject>('Pod').flatMap(({ object: { metadata, status } }) => {
      const statuses = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
      const waiting = statuses.find(({ state }) => state)?.state?.waiting;
      return waiting ? [[`${metadata.namespace}/${metadata.name}`, waiting] as const] : [];
    }),
  );
}

/** Its pods fail on one platform, and either the kubelet blames that or the same images run on another. */
function observed(pods: readonly Pod[], key: PlatformLabel, failures: Failures): PlatformEvidence | undefined {
  const failureOf = (pod: Pod): ReturnType<Failures['get']> => failures.get(podName(pod));
  if (!pods.some(failureOf)) return undefined;
  const groups = [...groupBy(pods, ({ node }) => nodePlatform(node!, key))].flatMap(([value, own]) =>
    value === undefined ? [] : { value, works: own.some(({ ready }) => ready), failed: own.filter(failureOf) },
  );
  const good = groups.filter(({ works }) => works);
  const isBlamed = (pod: Pod): boolean => failureOf(pod)!.message !== undefined;
  const isSuspect = (failed: readonly Pod[]): boolean =>
    key === 'kubernetes.io/os' ||
    unique(failed.map(({ node }) => node)).length > 1 ||
    failed.some((pod) => /Pull/.test(failureOf(pod)!.reason!));
  const bad = groups.filter(
    ({ works, failed }) =>
      !works && failed.length > 0 && (failed.some(isBlamed) || (good.length > 0 && isSuspect(failed))),
  );
  const failed = bad.flatMap((group) => group.failed);
  if (!failed[0]) return undefined;
  const { reason, message } = failureOf(failed.find(isBlamed) ?? failed[0])!;
  const runsOn = good.map(({ value }) => value);
  const elsewhere = runsOn.length > 0 ? `, while it runs on ${listOf(runsOn)}` : '';
  return {
    runsOn,
    excludes: (value) => bad.some((group) => group.value === value),
    because: `it has ${count(failed.length, 'pod')} there in ${reason}${message ? ` ("${message}")` : ''}${elsewhere}`,
    certain: message !== undefined || (good.every((group) => group.failed.length === 0) && failed.length > 1),
  };
}

function observedFor(pods: readonly Pod[], key: PlatformLabel, failures: Failures): PlatformEvidence | undefined {
  // Failures on Windows say nothing about the architecture of those nodes.
  const comparable = pods.filter(({ node }) => nodePlatform(node!, 'kubernetes.io/os') !== 'windows');
  if (key === 'kubernetes.io/arch') return observed(comparable, key, failures);
  const seen = observed(pods, key, failures);
  // On Linux alone, it is the architecture that a kubelet blames.
  return seen?.runsOn.length === 0 && seen.excludes('linux') ? undefined : seen;
}

/** `spec` is that of the workload's next pod. Pods that ran other images say nothing about it. */
export function platformEvidence(
  workload: Workload,
  spec: PodSpec,
  key: PlatformLabel,
  failures: Failures,
): PlatformEvidence | undefined {
  const isOs = key === 'kubernetes.io/os';
  if (isOs && spec.os?.name) return only(spec.os.name, `its os.name is ${spec.os.name}`);
  const written = isOs ? writtenOs(spec) : writtenArchitecture(spec);
  if (!written && failures.size === 0) return undefined;
  const imagesOf = (each: PodSpec): string => (each.containers ?? []).map(({ image }) => image).join();
  const pods = activePods(workload).filter(
    ({ source, node, template }) => source && node && imagesOf(template.spec) === imagesOf(spec),
  );
  // A pod that is Ready there refutes whatever the manifest suggests.
  const works = new Set(pods.filter(({ ready }) => ready).map(({ node }) => nodePlatform(node!, key)));
  if (written && ![...works].some((value) => value !== undefined && written.excludes(value))) return written;
  return observedFor(pods, key, failures);
}
