// Kinds that Stowage does not read, and that cannot create, size or steer pods or nodes.

function words(text: string): string[] {
  return text.trim().split(/\s+/);
}

/** Every kind of these API groups is harmless, apart from the `EXCEPTIONS`. The first is the core group. */
const GROUPS = new Set([
  '',
  // Kubernetes
  ...words(`
    admissionregistration.k8s.io apiextensions.k8s.io apiregistration.k8s.io apiserver.config.k8s.io audit.k8s.io
    authentication.k8s.io authorization.k8s.io certificates.k8s.io coordination.k8s.io discovery.k8s.io events.k8s.io
    extensions flowcontrol.apiserver.k8s.io internal.apiserver.k8s.io meta.k8s.io metrics.k8s.io migration.k8s.io
    networking.k8s.io policy rbac.authorization.k8s.io storagemigration.k8s.io
    groupsnapshot.storage.k8s.io objectstorage.k8s.io populator.storage.k8s.io snapshot.storage.k8s.io objectbucket.io`),
  // Networking
  ...words(`
    gateway.networking.k8s.io gateway.networking.x-k8s.io policy.networking.k8s.io multicluster.x-k8s.io
    externaldns.k8s.io k8s.cni.cncf.io whereabouts.cni.cncf.io k8s.ovn.org cilium.io projectcalico.org
    crd.projectcalico.org crd.antrea.io metallb.io frrk8s.metallb.io networking.istio.io security.istio.io
    telemetry.istio.io extensions.istio.io linkerd.io policy.linkerd.io consul.hashicorp.com traefik.io
    traefik.containo.us hub.traefik.io configuration.konghq.com projectcontour.io getambassador.io k8s.nginx.org
    gateway.envoyproxy.io apisix.apache.org gateway.solo.io gloo.solo.io elbv2.k8s.aws networking.k8s.aws
    appmesh.k8s.aws networking.gke.io cloud.google.com appgw.ingress.k8s.io alb.networking.azure.io`),
  // Certificates, secrets and identity
  ...words(`
    cert-manager.io acme.cert-manager.io trust.cert-manager.io policy.cert-manager.io certmanager.k8s.io
    awspca.cert-manager.io external-secrets.io generators.external-secrets.io kubernetes-client.io bitnami.com
    secrets-store.csi.x-k8s.io secrets.hashicorp.com secrets.doppler.com secrets.infisical.com onepassword.com
    isindir.github.com spv.no aadpodidentity.k8s.io spire.spiffe.io dex.coreos.com`),
  // Monitors, reports, and policies that only validate
  ...words(`
    monitoring.googleapis.com azmonitoring.coreos.com sloth.slok.dev pyrra.dev wgpolicyk8s.io openreports.io
    reports.kyverno.io aquasecurity.github.io constraints.gatekeeper.sh templates.gatekeeper.sh config.gatekeeper.sh
    status.gatekeeper.sh policy.sigstore.dev`),
  // Delivery tools, and files that only describe an application
  ...words(`
    source.toolkit.fluxcd.io notification.toolkit.fluxcd.io image.toolkit.fluxcd.io kustomize.config.k8s.io
    kpt.dev kbld.k14s.io kapp.k14s.io app.k8s.io backstage.io skaffold troubleshoot.sh troubleshoot.replicated.com`),
  // What lives inside a message broker, or in a cloud and outside the cluster
  ...words(`
    jetstream.nats.io s3.services.k8s.aws sqs.services.k8s.aws sns.services.k8s.aws iam.services.k8s.aws
    rds.services.k8s.aws dynamodb.services.k8s.aws iam.cnrm.cloud.google.com sql.cnrm.cloud.google.com
    storage.cnrm.cloud.google.com pubsub.cnrm.cloud.google.com dns.cnrm.cloud.google.com`),
  // OpenShift
  ...words(`
    apiserver.openshift.io authorization.openshift.io cloud.network.openshift.io cloudcredential.openshift.io
    console.openshift.io controlplane.operator.openshift.io helm.openshift.io image.openshift.io
    ingress.operator.openshift.io monitoring.openshift.io network.openshift.io network.operator.openshift.io
    oauth.openshift.io route.openshift.io samples.operator.openshift.io security.internal.openshift.io
    security.openshift.io user.openshift.io packages.operators.coreos.com`),
]);

const EXCEPTIONS = new Set([
  'Binding.',
  'MutatingAdmissionPolicy.admissionregistration.k8s.io',
  'EnvoyProxy.gateway.envoyproxy.io',
]);

/** The harmless kinds of groups that have other kinds too. */
const KINDS_BY_GROUP = new Map(
  Object.entries({
    apps: 'ControllerRevision',
    'storage.k8s.io': 'VolumeAttributesClass',
    'monitoring.coreos.com': 'ServiceMonitor PodMonitor Probe PrometheusRule AlertmanagerConfig ScrapeConfig',
    'monitoring.rhobs': 'ServiceMonitor PodMonitor Probe PrometheusRule AlertmanagerConfig ScrapeConfig',
    'operator.victoriametrics.com': `VMServiceScrape VMPodScrape VMNodeScrape VMStaticScrape VMScrapeConfig VMProbe
      VMRule VMUser VMAlertmanagerConfig`,
    'grafana.integreatly.org': `GrafanaDashboard GrafanaDatasource GrafanaFolder GrafanaAlertRuleGroup
      GrafanaContactPoint GrafanaNotificationPolicy`,
    'integreatly.org': 'GrafanaDashboard GrafanaDataSource',
    'monitoring.grafana.com': 'PodLogs',
    'loki.grafana.com': 'AlertingRule RecordingRule RulerConfig',
    'logging.banzaicloud.io': 'Flow ClusterFlow Output ClusterOutput',
    'datadoghq.com': 'DatadogMonitor DatadogMetric DatadogSLO DatadogDashboard',
    'argoproj.io': 'AppProject AnalysisTemplate ClusterAnalysisTemplate',
    'keda.sh': 'TriggerAuthentication ClusterTriggerAuthentication',
    'karpenter.azure.com': 'AKSNodeClass',
    'eks.amazonaws.com': 'NodeClass',
    'longhorn.io': 'Volume BackupTarget RecurringJob',
    'ceph.rook.io': 'CephClient CephObjectStoreUser CephFilesystemSubVolumeGroup CephBlockPoolRadosNamespace',
    'kyverno.io': 'Policy ClusterPolicy PolicyException',
    'policies.kyverno.io': 'ValidatingPolicy ImageValidatingPolicy PolicyException',
    'kafka.strimzi.io': 'KafkaTopic KafkaUser KafkaConnector',
    'rabbitmq.com': 'Queue Exchange Binding User Vhost Permission TopicPermission Policy Shovel Federation',
    'postgresql.cnpg.io': 'Database Publication Subscription ImageCatalog ClusterImageCatalog Backup ScheduledBackup',
    'velero.io': 'BackupStorageLocation VolumeSnapshotLocation Backup Schedule',
    // These run nothing until a PipelineRun or a TaskRun names them.
    'tekton.dev': 'Task ClusterTask Pipeline StepAction',
    'triggers.tekton.dev': 'TriggerBinding ClusterTriggerBinding TriggerTemplate Trigger',
    'nmstate.io': 'NodeNetworkConfigurationPolicy',
    'operators.coreos.com': 'OperatorGroup OperatorCondition',
    'project.openshift.io': 'Project ProjectRequest',
    'config.openshift.io': `APIServer Authentication Console DNS Image ImageContentPolicy ImageDigestMirrorSet
      ImageTagMirrorSet ImagePolicy ClusterImagePolicy OAuth Proxy`,
    'operator.openshift.io': 'ImageContentSourcePolicy',
    'machineconfiguration.openshift.io': 'MachineConfig ContainerRuntimeConfig',
  }).map(([group, kinds]) => [group, words(kinds)]),
);

/** Kinds that are harmless unless their JSON matches. */
const UNLESS = new Map([
  ['Project.project.openshift.io', /openshift\.io\/node-selector|scheduler\.alpha\.kubernetes\.io\//],
  ['Policy.kyverno.io', /"(mutate|generate)":/],
  ['ClusterPolicy.kyverno.io', /"(mutate|generate)":/],
  ['MachineConfig.machineconfiguration.openshift.io', /hugepages|nosmt|kubelet|node-sizing|workload-pinning/],
]);

export function isHarmless(kind: string, group: string, object: unknown): boolean {
  const name = `${kind}.${group}`;
  const listed = GROUPS.has(group) ? !EXCEPTIONS.has(name) : KINDS_BY_GROUP.get(group)?.includes(kind);
  return Boolean(listed) && !UNLESS.get(name)?.test(JSON.stringify(object));
}

/**
 * Owners whose running pods tell all there is to know. Every OpenShift cluster has them: OLM's catalogs, the
 * installers of static pods, and builds.
 */
export const HARMLESS_OWNERS: ReadonlySet<string> = new Set(['CatalogSource', 'ConfigMap', 'Build']);
