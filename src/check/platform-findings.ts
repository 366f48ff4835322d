import { refKey } from '../model/document.ts';
import type { Prepared } from '../prepare/prepare.ts';
import { isManaged, ownersRemedy } from '../rules/shared/platform-owned.ts';
import type { Finding } from './findings.ts';

/** Gives the platform's own workloads remedies that their owner can follow, and one finding for a tolerated cordon. */
export function forTheOwner({ world, platform }: Prepared, findings: readonly Finding[]): Finding[] {
  const managed = new Set(
    world.cluster.workloads.filter((each) => isManaged(platform, each)).map(({ ref }) => refKey(ref)),
  );
  const about = (rule: string, key: string): Finding | undefined =>
    findings.find((each) => each.rule === rule && refKey(each.object) === key);
  return findings.flatMap((finding) => {
    const key = refKey(finding.object);
    if (!managed.has(key)) return finding;
    if (finding.rule === 'drain-loops' && about('tolerates-cordon', key)) return [];
    const loop = finding.rule === 'tolerates-cordon' && about('drain-loops', key);
    const folded = loop && { message: `${finding.message} ${loop.message}`, nodes: loop.nodes };
    return { ...finding, ...folded, remedy: ownersRemedy(finding) };
  });
}
