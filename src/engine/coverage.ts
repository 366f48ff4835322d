import type { World } from '../simulate/world.ts';
import type { Documents } from '../model/document.ts';

/** What the objects themselves show to be missing from the input. */
export function gapsIn(_documents: Documents, world: World): string[] {
  return world.cluster.nodes.length > 0
    ? []
    : [
        'The input has no nodes, so nothing was placed, drained, lost or rolled out. Add a dump, or a shape with --topology.',
      ];
}
