// Filters OpenShift's release manifests by cluster profile, as their `include.release.openshift.io/` annotations say.
import { isExported, refOf } from '../../model/document.ts';
import type { Document, NotModelled } from '../../model/document.ts';
import { identityOf } from '../../model/overlay.ts';
import { EXTERNAL } from '../topology/derive.ts';

const INCLUDE = 'include.release.openshift.io/';

/** Whether this is a release manifest for none of these profiles. An object exported from a cluster never is. */
function isForOtherProfiles({ object }: Document, profiles: readonly string[]): boolean {
  const { annotations } = object.metadata;
  if (!annotations || isExported(object) || !Object.keys(annotations).some((key) => key.startsWith(INCLUDE)))
    return false;
  return !profiles.some((profile) => annotations[INCLUDE + profile] === 'true');
}

/**
 * The documents that the cluster version operator would apply. If the topology is unknown, a manifest is dropped only
 * when the input has a variant of it for the default profile.
 */
export function inProfile(documents: Document[], controlPlane: string | undefined, assumed: NotModelled[]): Document[] {
  const profiles = controlPlane === EXTERNAL ? ['ibm-cloud-managed', 'hypershift'] : ['self-managed-high-availability'];
  const outside = new Set(documents.filter((document) => isForOtherProfiles(document, profiles)));
  if (outside.size === 0) return documents;
  const inside = new Set(documents.filter((each) => !outside.has(each)).map(({ object }) => identityOf(object)));
  return documents.filter((document) => {
    if (!outside.has(document)) return true;
    const identity = identityOf(document.object);
    if (inside.has(identity)) return false;
    inside.add(identity);
    if (controlPlane === undefined) return true;
    const reason = `it is left out, as its release annotations do not include the profile ${profiles[0]}`;
    assumed.push({ object: refOf(document.object), reason });
    return false;
  });
}
