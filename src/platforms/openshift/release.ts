import { InputError } from '../../model/errors.ts';

/** Such as 4.20, v4.20.3, 4.20.z and 4.21.0-rc.1. Kubernetes' own 1.x is a common mistake. */
const RELEASE = /^v?([3-9]\.\d+(?:\.(?:\d+|[xz]))?(?:[-+][\w.+-]+)?)$/;

/** The OpenShift release that the user gave. It throws if that is no release. */
export function statedRelease(stated: string | undefined): string | undefined {
  if (stated === undefined) return undefined;
  // As a number, 4.20 would be 4.2.
  const release = typeof stated === 'string' ? RELEASE.exec(stated.trim())?.[1] : undefined;
  if (release) return release;
  throw new InputError(
    `--openshift-version takes an OpenShift release such as "4.20" or "4.20.3", not ${JSON.stringify(stated)}`,
  );
}
