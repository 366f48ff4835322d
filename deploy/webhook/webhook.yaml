# On OpenShift, the two annotations get the certificate made and trusted. Elsewhere, supply the Secret and caBundle.
apiVersion: v1
kind: Service
metadata:
  name: stowage-webhook
  namespace: stowage-system
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: stowage-webhook-tls
spec:
  selector: {app.kubernetes.io/name: stowage-operator}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: stowage
  annotations:
    service.beta.openshift.io/inject-cabundle: "true"
webhooks:
  - name: pods.stowage.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {name: stowage-webhook, namespace: stowage-system, path: /mutate}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods], scope: Namespaced}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [stowage-system]}
    failurePolicy: Ignore
    sideEffects: None
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 2
