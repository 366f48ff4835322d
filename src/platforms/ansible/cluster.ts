import { unique } from '../../model/collections.ts';
import type { Input } from '../../model/document.ts';
import { Hosted } from './hosted.ts';
import { installOf } from './install.ts';
import type { Inventory } from './inventory.ts';
import { inventoryNodes } from './nodes.ts';
import { projectDefaults } from './projects.ts';

/**
 * The Nodes, routers and registry that openshift-ansible would create. No other variable, such as a password, is copied
 * from the inventory.
 */
export function clusterOf(inventory: Inventory): Input {
  inventory.close();
  const undeclared = inventory.undeclaredChildren();
  const install = installOf(inventory);
  const { installed, added } = inventoryNodes(install);
  const hosted = new Hosted(
    install,
    installed.map(({ object }) => object),
  );
  const workloads = [...hosted.routers(), ...hosted.registry()];
  const documents = [...installed, ...added, ...workloads, ...projectDefaults(install, workloads)];
  return { documents, gaps: unique(install.gaps), notices: unique([...undeclared, ...install.notices]) };
}
