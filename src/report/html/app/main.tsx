import { options, render, type VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type PageReport, unpack } from '../page-data.ts';
import { packedPart, useAnswer } from './ask.ts';
import { ClusterMap } from './cluster.tsx';
import { Awaited, Plain } from './parts.tsx';
import { stepsIn } from './route.ts';
import { Header, Results } from './summary.tsx';
import { viewOf } from './views.tsx';

const plays = document.currentScript?.dataset['plays'] === 'true';

function useAddress(): string {
  const [address, setAddress] = useState(location.hash);
  useLayoutEffect(() => addEventListener('hashchange', () => setAddress(location.hash)), []);
  return address.slice(1);
}

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset['theme'] ? dataset['theme'] === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset['theme'] = isDark ? 'light' : 'dark';
}

function Cluster({ report, view }: { report: PageReport; view: URLSearchParams }): VNode {
  return (
    <section id="cluster-map">
      <h2>
        <Plain text={`Try a failure${report.matrix ? ` on ${report.matrix.topologies[0]!.name}` : ''}`} />
      </h2>
      <Awaited answer={useAnswer('layout', '')}>
        {(layout) => <ClusterMap layout={layout} findings={report.findings} steps={stepsIn(view)} />}
      </Awaited>
    </section>
  );
}

function App({ report }: { report: PageReport }): VNode {
  const address = useAddress();
  const view = new URLSearchParams(address);
  const [title, body] = viewOf(view, report, plays) ?? [];
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    heading.current?.focus({ preventScroll: true });
    heading.current?.parentElement?.scrollIntoView();
  }, [address]);
  return (
    <>
      <Header report={report}>
        <button onClick={switchTheme}>Light or dark</button>
      </Header>
      <main>
        <div class={body && plays ? 'stage' : ''}>
          {body && (
            <section id="answer" key={address}>
              <h2 ref={heading} tabIndex={-1}>
                {title}
              </h2>
              {body}
              <p class="actions">
                <button onClick={() => history.back()}>Back</button>
                <a href="#">Close</a>
              </p>
            </section>
          )}
          {plays && <Cluster key="cluster" report={report} view={view} />}
        </div>
        <Results report={report} />
      </main>
    </>
  );
}

/** The browser prints as soon as its event ends, so the long lists must be drawn by then, and unfolded. */
function prepareForPrinting(): void {
  let folded: Element[] = [];
  options.debounceRendering = (draw): void => queueMicrotask(draw);
  addEventListener('beforeprint', () => {
    folded = [...document.querySelectorAll('details:not([open])')];
    for (const each of folded) each.setAttribute('open', '');
  });
  addEventListener('afterprint', () => {
    for (const each of folded) each.removeAttribute('open');
  });
}

prepareForPrinting();
void unpack(packedPart('report')).then((text) => {
  const page = document.getElementById('page')!;
  page.replaceChildren();
  return render(<App report={JSON.parse(text) as PageReport} />, page);
});
