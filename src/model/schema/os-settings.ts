// Decodes what tells which operating system or architecture a pod runs on. It only adds detail, so it refuses nothing.
import { type Decoder, isRecord } from '../decode.ts';
import type { ContainerStatus, SecurityContext } from '../objects.ts';

/** The API server forbids these where `spec.os.name` is windows. The most telling come first. */
export const LINUX_SETTINGS = [
  'privileged',
  'capabilities',
  'seLinuxOptions',
  'seccompProfile',
  'appArmorProfile',
  'readOnlyRootFilesystem',
  'runAsUser',
  'runAsGroup',
  'fsGroup',
  'sysctls',
];
export const WINDOWS_SETTINGS = ['hostProcess', 'runAsUserName', 'gmsaCredentialSpecName'];

function isSet(value: unknown): boolean {
  if (typeof value === 'object') return value !== null && Object.keys(value).length > 0;
  return value !== undefined && value !== false && value !== '';
}

function settings(value: unknown, names: readonly string[]): SecurityContext | undefined {
  if (!isRecord(value)) return undefined;
  const set = names.filter((name) => isSet(value[name]));
  return set.length > 0 ? Object.fromEntries(set.map((name) => [name, value[name]])) : undefined;
}

export const securityContext: Decoder<SecurityContext | undefined> = (value) => {
  const linux = settings(value, LINUX_SETTINGS);
  const windowsOptions = isRecord(value) && settings(value['windowsOptions'], WINDOWS_SETTINGS);
  return windowsOptions ? { ...linux, windowsOptions } : linux;
};

export const onlyTrue: Decoder<true | undefined> = (value) => value === true || undefined;

export const podOs: Decoder<{ name: string } | undefined> = (value) =>
  isRecord(value) && typeof value['name'] === 'string' ? { name: value['name'] } : undefined;

const FAILURES = /^(ImagePullBackOff|ErrImagePull|CrashLoopBackOff|CreateContainerError|RunContainerError)$/;
const BLAMES_PLATFORM =
  /no match for platform|no matching manifest for|no image found in (manifest list|image index) for architecture|exec format error|cannot be used on this platform/;

export const containerState: Decoder<ContainerStatus['state']> = (value) => {
  const { reason, message } =
    isRecord(value) && isRecord(value['waiting']) ? value['waiting'] : ({} as Record<string, unknown>);
  if (typeof reason !== 'string' || !FAILURES.test(reason)) return undefined;
  const words = typeof message === 'string' ? BLAMES_PLATFORM.exec(message)?.[0] : undefined;
  return { waiting: { reason, ...(words && { message: words }) } };
};
