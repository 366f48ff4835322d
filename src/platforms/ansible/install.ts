import { FieldError } from '../../model/decode.ts';
import type { Source } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import type { Inventory } from './inventory.ts';
import { isTemplate, Settings, word } from './settings.ts';

/** One run of openshift-ansible. */
export interface Install {
  inventory: Inventory;
  /** The first master's variables, from which the cluster's settings are read. */
  settings: Settings;
  /** The minor version, such as 11 for 3.11. Origin 1.x counts as 3.x. */
  minor: number;
  gaps: string[];
  notices: string[];
}

const RELEASE_VARIABLES = ['openshift_release', 'openshift_version', 'openshift_image_tag', 'openshift_pkg_version'];
const LATEST = 11;

export function withLocation({ file, line }: Source, text: string): string {
  return `${file}:${line}: ${text}`;
}

function statedMinor(settings: Settings, usesNodeGroups: boolean): number | undefined {
  const decode = (value: unknown): number | undefined => {
    // Without quotes, 3.10 is parsed as the number 3.1.
    if (value === 3.1 && usesNodeGroups) return 10;
    const [, major, minor] = (!isTemplate(value) && /^[v-]?(\d+)\.(\d+)/.exec(word(value))) || [];
    if (major === undefined) return undefined;
    if ((major !== '1' && major !== '3') || Number(minor) > LATEST)
      throw new FieldError(
        `openshift-ansible installs OpenShift 3.0 to 3.${LATEST}; for OpenShift 4, give the install-config`,
      );
    return Number(minor);
  };
  return RELEASE_VARIABLES.map((name) => settings.get(name, decode)).find((minor) => minor !== undefined);
}

export function installOf(inventory: Inventory): Install {
  const [master] = inventory.hostsOf('masters');
  const nodes = inventory.hostsOf('nodes');
  if (!master || nodes.length === 0) {
    const addsWorkers = !master && ['workers', 'new_workers'].some((group) => inventory.groups.has(group));
    const problem = addsWorkers
      ? 'this inventory has no masters, and only adds workers to an OpenShift 4 cluster; give a dump of that cluster instead'
      : `this inventory has no host in [${master ? 'nodes' : 'masters'}], so it describes no OpenShift 3 cluster`;
    throw new InputError(problem, inventory.source);
  }
  const settings = new Settings(inventory, master);
  const uses = (name: string): boolean => [master, ...nodes].some((host) => inventory.lookup(host, name));
  const usesNodeGroups = uses('openshift_node_group_name') || uses('openshift_node_groups');
  const stated = statedMinor(settings, usesNodeGroups);
  const minor = stated ?? (usesNodeGroups ? LATEST : uses('openshift_infra_nodes') ? 1 : 9);
  const guess = `${inventory.source.file}: openshift_release is not set; from the other variables, this is assumed to be OpenShift 3.${minor}`;
  return { inventory, settings, minor, gaps: [], notices: stated === undefined ? [guess] : [] };
}
