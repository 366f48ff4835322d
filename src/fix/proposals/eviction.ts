import { formatPath } from '../../model/errors.ts';
import { Cost, edit, type Proposal, type WorkloadContext } from '../proposal.ts';

/** Lets a drain shut down a virtual machine that cannot migrate. */
export function allowShutdown({ document, spec }: WorkloadContext): (Proposal | undefined)[] {
  const { eviction, evictionPath: path } = spec.operated ?? {};
  if (!path || typeof eviction !== 'object') return [];
  return [
    edit(document, [{ op: 'set', path, value: 'LiveMigrateIfPossible' }], {
      summary: `Set ${formatPath(path)}: LiveMigrateIfPossible`,
      cost: Cost.Concession,
      tradeOff:
        'A drain then shuts the virtual machine down. If it is running, it takes the setting at its next start.',
    }),
  ];
}
