import { isExported } from '../../model/document.ts';
import type { Toleration } from '../../model/objects.ts';
import { podSpecOf, staysOnNode } from '../../model/pod.ts';
import type { Workload } from '../../model/pod.ts';
import type { Rule, Severity } from './rule.ts';
import { ASK_THE_VENDOR, PLATFORM_MANAGES } from './platform-owned.ts';

interface TolerationCheck {
  name: string;
  severity: Severity;
  summary: string;
  remedy: string;
  /** Says what is wrong with the tolerations, if anything. */
  describe: (tolerations: readonly Toleration[]) => string | undefined;
}

/** The tolerations that someone wrote. Admission adds one for memory pressure to pods on some platforms. */
function writtenTolerations(workload: Workload): Toleration[] {
  const { document, controller } = workload;
  const { tolerations = [] } = podSpecOf(workload);
  const admitted = !document || (controller.bare && isExported(document.object));
  return admitted ? tolerations.filter(({ key }) => key !== 'node.kubernetes.io/memory-pressure') : tolerations;
}

/** A rule about the tolerations of workloads that can move. */
export function tolerationRule({ describe, remedy, ...about }: TolerationCheck): Rule {
  return {
    ...about,
    needs: 'objects',
    *check({ workloads, platform }) {
      for (const workload of workloads) {
        const message = staysOnNode(workload) ? undefined : describe(writtenTolerations(workload));
        if (!message) continue;
        const owned = platform.owns(workload);
        yield {
          about: workload,
          certainty: 'always',
          message,
          remedy: owned ? `${PLATFORM_MANAGES} ${ASK_THE_VENDOR}` : remedy,
          // Tolerating a cordon is an error even in a platform workload, because it can block an upgrade.
          severity: owned && about.severity !== 'error' ? 'note' : about.severity,
        };
      }
    },
  };
}
