apiVersion: apps/v1
kind: Deployment
metadata:
  name: stowage-operator
  namespace: stowage-system
  labels: {app.kubernetes.io/name: stowage-operator}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: stowage-operator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: stowage-operator}
    spec:
      serviceAccountName: stowage-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels: {app.kubernetes.io/name: stowage-operator}
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: operator
          # No image is published. Build one from deploy/Containerfile, and name it under `images` in an overlay.
          image: stowage:0.1.0
          # The Lease is in the pod's own namespace.
          args:
            - operator
            - --listen=:8080
            - --tls-cert-file=/etc/stowage/tls/tls.crt
            - --tls-private-key-file=/etc/stowage/tls/tls.key
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: webhook, containerPort: 9443}
          volumeMounts:
            - {name: tls, mountPath: /etc/stowage/tls, readOnly: true}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            initialDelaySeconds: 10
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        # The webhook answers nothing until this Secret exists.
        - name: tls
          secret: {secretName: stowage-webhook-tls, optional: true}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: stowage-operator, namespace: stowage-system}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: stowage-operator}
---
apiVersion: v1
kind: Service
metadata:
  name: stowage-metrics
  namespace: stowage-system
  labels: {app.kubernetes.io/name: stowage-operator}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: stowage-operator}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
