# The rules tolerates-cordon, tolerates-everything, never-evicted and tolerates-condition, for the API server to apply.
# It warns everywhere. The namespace label stowage.dev/tolerations, "deny" or "ignore", changes that.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: stowage-tolerations}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods, replicationcontrollers]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, replicasets, statefulsets]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [cronjobs, jobs]}
      - {apiGroups: [apps.openshift.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deploymentconfigs]}
  matchConditions:
    # The cluster's owner cannot edit the platform's workloads.
    - name: not-the-platform
      expression: request.namespace != 'kube-system' && !request.namespace.startsWith('openshift-')
    # The top workload is judged, once. DaemonSets and static pods stay with their node.
    - name: top-workload
      expression: >-
        !('kubernetes.io/config.mirror' in object.metadata.?annotations.orValue({})) &&
        !object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false) && o.kind in
          ['CronJob', 'DaemonSet', 'Deployment', 'DeploymentConfig', 'Job', 'Node', 'ReplicaSet', 'ReplicationController', 'StatefulSet'])
  variables:
    # The pod template as it is to be and, in an update, as it was.
    - name: templates
      expression: >-
        (oldObject == null ? [dyn(object)] : [dyn(object), dyn(oldObject)]).map(o,
          request.kind.kind == 'Pod' ? o :
          request.kind.kind == 'CronJob' ? o.spec.jobTemplate.spec.template :
          has(o.spec.template) ? o.spec.template : o)
    - name: lists
      expression: variables.templates.map(t, t.spec.?tolerations.orValue([]))
    # A workload that was there first can still be scaled, labelled and deleted.
    - name: judged
      expression: >-
        size(variables.lists) == 2 && variables.lists[0] == variables.lists[1] ? [] : variables.lists[0]
    # Those that can match a taint without a value. Admission gives some pods the one for memory pressure.
    - name: tolerations
      expression: >-
        variables.judged
          .filter(t, t.?operator.orValue('') == 'Exists' || t.?value.orValue('') == '')
          .filter(t, request.kind.kind != 'Pod' || t.?key.orValue('') != 'node.kubernetes.io/memory-pressure')
    - name: waived
      expression: >-
        (object.metadata.?annotations[?'stowage.dev/allow'].orValue('') + '\n' +
         variables.templates[0].?metadata.?annotations[?'stowage.dev/allow'].orValue(''))
          .split('\n').filter(line, line.matches('^[^:]*:\\s*\\S')).map(line, line.split(':')[0].trim())
    - name: lost
      expression: "['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable']"
    - name: conditions
      expression: >-
        ['disk-pressure', 'memory-pressure', 'pid-pressure', 'network-unavailable'].map(name, 'node.kubernetes.io/' + name)
  validations:
    - expression: >-
        'tolerates-cordon' in variables.waived || !variables.tolerations.exists(t,
          t.?key.orValue('') in ['', 'node.kubernetes.io/unschedulable'] && t.?effect.orValue('') in ['', 'NoSchedule'])
      message: >-
        tolerates-cordon: it tolerates node.kubernetes.io/unschedulable, so an evicted pod can return to the node being
        drained. List the taints that it needs by key.
    - expression: >-
        'tolerates-everything' in variables.waived ||
        !variables.tolerations.exists(t, t.?key.orValue('') == '' && !has(t.tolerationSeconds))
      message: >-
        tolerates-everything: a toleration without a key covers every taint, those added later included. List the taints
        that it needs by key.
    # Only the first toleration that matches a taint counts.
    - expression: >-
        'never-evicted' in variables.waived || !variables.lost
          .map(key, variables.tolerations.filter(t, t.?key.orValue('') in ['', key] && t.?effect.orValue('') in ['', 'NoExecute']))
          .exists(matching, size(matching) > 0 && !has(matching[0].tolerationSeconds))
      message: >-
        never-evicted: it tolerates a not-ready or unreachable node without a time limit, so its pod on a dead node is
        never replaced. Give the toleration effect NoExecute and a tolerationSeconds.
    - expression: >-
        'tolerates-condition' in variables.waived || !variables.tolerations.exists(t,
          t.?key.orValue('') in variables.conditions && t.?effect.orValue('') in ['', 'NoSchedule'] ||
          t.?key.orValue('') in variables.lost && t.?effect.orValue('') == 'NoSchedule')
      message: >-
        tolerates-condition: it can be placed on a node that is known to be unhealthy. Remove the toleration, or say why
        with the annotation stowage.dev/allow: "tolerates-condition: REASON".
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: stowage-tolerations}
spec:
  policyName: stowage-tolerations
  validationActions: [Warn]
  matchResources:
    namespaceSelector:
      matchExpressions:
        - {key: stowage.dev/tolerations, operator: NotIn, values: [deny, ignore]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: stowage-tolerations-deny}
spec:
  policyName: stowage-tolerations
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchLabels: {stowage.dev/tolerations: deny}
