// The verdict, the findings and the limits. They are also written into the file, for a reader without scripts.
import type { ComponentChildren, VNode } from 'preact';
import { isComplete } from '../../../check/check.ts';
import type { Finding } from '../../../check/findings.ts';
import type { MatrixCell } from '../../../check/matrix.ts';
import { groupBy } from '../../../model/collections.ts';
import { count, listOf } from '../../../model/words.ts';
import { describeRelease } from '../../../platforms/kubernetes-release.ts';
import { RULES } from '../../../rules/index.ts';
import { verdict } from '../../text/check.ts';
import { fleetVerdict, stateOfCluster } from '../../text/fleet.ts';
import { certaintyLabel, describeAssumption, describeUndecided, objectName } from '../../text/wording.ts';
import type { PageReport } from '../page-data.ts';
import { LongList, Plain, Sign, Table, type Tone } from './parts.tsx';
import { toFindingView } from './route.ts';

type About = { report: PageReport };

const summaryOf = (rule: string): string => RULES.find(({ name }) => name === rule)?.summary ?? rule;

function headline(report: PageReport): [Tone, string] {
  const { errors, warnings } = report.summary;
  if (errors > 0)
    return ['error', `${count(errors, 'problem')} will break routine work, or already ${errors === 1 ? 'does' : 'do'}`];
  if (warnings > 0) return ['warning', `Routine work is safe, but ${count(warnings, 'risk')} could cause harm`];
  return isComplete(report)
    ? ['good', 'Nothing was found that breaks']
    : ['warning', 'Nothing was found, but the check is not complete'];
}

export function Header({ report, children }: About & { children?: ComponentChildren }): VNode {
  const [tone, title] = headline(report);
  const {
    clusters,
    findings: [worst],
  } = report;
  return (
    <header class={tone}>
      <p class="brand">
        <span>Stowage report</span>
        {children}
      </p>
      <h1>
        <Sign tone={tone} />
        {tone === 'warning' && !isComplete(report) ? title.replace('Routine work is safe, but ', '') : title}
      </h1>
      <p>
        <Plain text={clusters ? fleetVerdict({ ...report, clusters }) : verdict(report)} />
      </p>
      {worst && worst.severity !== 'note' && (
        <p>
          The worst:{' '}
          <a href={toFindingView(worst)}>
            <Plain text={objectName(worst.object)} />
          </a>
          . <Plain text={worst.message} />
        </p>
      )}
    </header>
  );
}

export function FindingText({ finding, isLinked = true }: { finding: Finding; isLinked?: boolean }): VNode {
  const { object, message, remedy, source, nodes, assumptions = [] } = finding;
  const label = certaintyLabel(finding);
  const name = <Plain text={objectName(object)} />;
  return (
    <>
      <p>
        <strong>{isLinked ? <a href={toFindingView(finding)}>{name}</a> : name}</strong>
        {label && <span class="tag">{label}</span>}
      </p>
      <p>
        <Plain text={message} />
      </p>
      {nodes.length > 1 && (
        <p class="quiet">
          Nodes: <Plain text={listOf(nodes, 5)} />
        </p>
      )}
      {assumptions.map((each) => (
        <p class="quiet">
          Assumed: <Plain text={describeAssumption(each)} />
        </p>
      ))}
      <p>
        <b>Fix:</b> <Plain text={remedy} />
      </p>
      <p class="quiet">
        <Plain text={source.line > 0 ? `${source.file}:${source.line}` : source.file} />
      </p>
    </>
  );
}

export function RuleTitle({ finding: { rule, severity } }: { finding: Finding }): VNode {
  return (
    <>
      <Sign tone={severity} />
      {summaryOf(rule)}{' '}
      <span class="tag">
        {severity}: {rule}
      </span>
    </>
  );
}

/** Notes start folded. */
export function Findings({ findings, first = 10 }: { findings: readonly Finding[]; first?: number }): VNode {
  const groups = [...groupBy(findings, ({ severity, rule }) => `${severity} ${rule}`).values()];
  return (
    <>
      {groups.map((own) => (
        <details open={own[0]!.severity !== 'note'}>
          <summary>
            <RuleTitle finding={own[0]!} /> <span class="quiet">{own.length}</span>
          </summary>
          <LongList items={own} first={first} row={(finding) => <FindingText finding={finding} />} />
        </details>
      ))}
    </>
  );
}

export function Requirements({ requirements }: Pick<PageReport, 'requirements'>): VNode {
  const tones = { holds: 'good', violated: 'error', undecided: 'warning' } as const;
  const words = { holds: 'holds', violated: 'is violated', undecided: 'is undecided' };
  return (
    <LongList
      items={requirements}
      kind="lines"
      row={({ name, verdict: own }) => (
        <>
          <Sign tone={tones[own]} />
          Requirement <Plain text={name} /> {words[own]}
        </>
      )}
    />
  );
}

function Cell({ verdict: own, rules }: MatrixCell): VNode {
  return own === 'not installed' ? (
    <span class="quiet">{own}</span>
  ) : (
    <>
      <Sign tone={own === 'ok' ? 'good' : own} />
      {rules.join(', ') || own}
    </>
  );
}

function Section({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

function Limits({ report: { coverage, undecided, notModelled, waived, kubernetes } }: About): VNode {
  const lines = [
    ...coverage.gaps.map((gap) => `Missing: ${gap}`),
    ...undecided.map((each) => `Undecided: ${describeUndecided(each, 3)}`),
    ...notModelled.map((each) => `Assumed: ${describeAssumption(each)}`),
    ...waived.map(({ rule, object, reason }) => `Waived: ${rule} on ${objectName(object)}: ${reason}`),
    ...(kubernetes ? [describeRelease(kubernetes)] : []),
  ];
  return (
    <Section title="What this rests on">
      <LongList items={lines} row={(text) => <Plain text={text} />} />
    </Section>
  );
}

export function Results({ report, first }: About & { first?: number }): VNode {
  const { findings, requirements, matrix, clusters } = report;
  return (
    <>
      {clusters && (
        <Section title="Clusters">
          <Table
            head={['Cluster', 'Result', 'Errors', 'Warnings']}
            rows={clusters.map((each) => [
              <Plain text={each.name} />,
              stateOfCluster(each),
              each.summary?.errors,
              each.summary?.warnings,
            ])}
          />
        </Section>
      )}
      {matrix && (
        <Section title="Shapes side by side">
          <Table
            head={['Workload', ...matrix.topologies.map(({ name }) => name)]}
            rows={matrix.rows.map(({ object, cells }) => [
              <Plain text={objectName(object)} />,
              ...cells.map((cell) => <Cell {...cell} />),
            ])}
          />
        </Section>
      )}
      {requirements.length > 0 && (
        <Section title="Requirements">
          <Requirements requirements={requirements} />
        </Section>
      )}
      <Section title="Findings">
        {findings.length > 0 ? <Findings findings={findings} first={first} /> : <p>There are none.</p>}
      </Section>
      <Limits report={report} />
    </>
  );
}

export function StaticPage({ report }: About): VNode {
  return (
    <>
      <Header report={report} />
      <main>
        <Results report={report} first={200} />
      </main>
    </>
  );
}
