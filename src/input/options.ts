// The reader's public types. They name none of Node's, so that a user of the library needs no @types/node.
import type { Document, Input, Source } from '../model/document.ts';
import type { Edit } from '../model/patch.ts';

export type OnProgress = (doing: string, done: number, total: number) => void;

/** An object as it was parsed, whatever its kind. */
export interface Original {
  value: Record<string, unknown>;
  source: Source;
  /** The decoded object, before any later path was applied over it. Absent for a kind that Stowage does not read. */
  document?: Document;
  /** The text that it was parsed from, which may hold other items of its list, and the line on which that starts. */
  excerpt?: { text: string; line: number };
  /** Set on the objects of a must-gather. */
  gathered?: boolean;
}

export interface ChartOptions {
  values?: readonly string[];
  set?: readonly string[];
  releaseName?: string;
  /** Without these, the release is that of the earlier paths. */
  kubernetesVersion?: string;
  openshiftVersion?: string;
}

export interface LoadOptions {
  /** The namespace of objects that name none. The default is `default`. */
  namespace?: string;
  /** The documents over which the paths are applied, such as those of a live cluster. */
  beneath?: Input;
  /** Also gives `originals` and `texts`. */
  keepOriginals?: boolean;
  /** Refuses an input with no node, workload or cluster shape in it. */
  refuseEmpty?: boolean;
  /** An invalid file in a folder or an archive is a gap, and not an error. */
  skipInvalid?: boolean;
  /** How a Helm chart among the paths is rendered. */
  chart?: ChartOptions;
  onProgress?: OnProgress;
}

export interface Loaded extends Input {
  /** Every object as it was parsed, in the order of the input, and with Lists flattened. */
  originals?: Original[];
  /** The text of each plain file and of standard input, a UTF-8 byte-order mark included. */
  texts?: Map<string, string>;
  /** Edits YAML text that an object holds. It comes with `originals`. */
  editYaml?: (text: string, edits: readonly Edit[]) => string;
}

/** One file's text, under the name that findings will give. */
export interface SourceText {
  file: string;
  text: string;
}

export interface ClusterAccess {
  kubeconfig?: string;
  context?: string;
  /** The user to impersonate. */
  as?: string;
  asGroup?: string[];
  asUid?: string;
  /** The seconds that one request may take; 0 is no limit. By default a request fails after 65 s of silence. */
  requestTimeout?: number;
}

/** The options that say how to reach a cluster, and no others. */
export function accessOf({ kubeconfig, context, as, asGroup, asUid, requestTimeout }: ClusterAccess): ClusterAccess {
  return { kubeconfig, context, as, asGroup, asUid, requestTimeout };
}
