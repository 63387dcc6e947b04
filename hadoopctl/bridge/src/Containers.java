package godwit.bridge;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.client.api.AMRMClient.ContainerRequest;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.client.api.NMTokenCache;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** An application's containers, one for each worker, from request to release. */
final class Containers implements AutoCloseable {
  private final Application application;
  private final Launch launch;
  private final AMRMClient<ContainerRequest> scheduler = AMRMClient.createAMRMClient();
  private final NMClient nodes = NMClient.createNMClient();
  private final Resource largest;
  /** By worker. */
  private final Map<String, Message> orders = new HashMap<>();
  private final Map<String, ContainerRequest> asked = new HashMap<>();
  private final Map<ContainerId, String> granted = new HashMap<>();

  Containers(Application application, Configuration conf, Launch launch) throws IOException, YarnException {
    this.application = application;
    this.launch = launch;
    // The default cache is shared by the whole JVM.
    NMTokenCache nodeTokens = new NMTokenCache();
    scheduler.setNMTokenCache(nodeTokens);
    nodes.setNMTokenCache(nodeTokens);
    nodes.cleanupRunningContainersOnStop(false);
    scheduler.init(conf);
    nodes.init(conf);
    scheduler.start();
    nodes.start();
    largest = scheduler.registerApplicationMaster("", -1, "").getMaximumResourceCapability();
  }

  boolean isWaiting() {
    return !asked.isEmpty();
  }

  void request(Message order) {
    String worker = order.get("start");
    Resource size = Resource.newInstance(Long.parseLong(order.get("memory")), Integer.parseInt(order.get("cores")));
    // YARN would fail the whole heartbeat, and so every other worker.
    if (size.getMemorySize() > largest.getMemorySize() || size.getVirtualCores() > largest.getVirtualCores()) {
      application.ended(worker, "the task asks for " + size + ", but YARN's largest container is " + largest
          + "; lower the job's memory.mb or cpu.vcores");
      return;
    }
    ContainerRequest request = ContainerRequest.newBuilder().capability(size).nodes(order.row("hosts"))
        .priority(Priority.newInstance(0)).allocationRequestId(Long.parseLong(worker)).build();
    orders.put(worker, order);
    asked.put(worker, request);
    scheduler.addContainerRequest(request);
  }

  void release(String worker) {
    orders.remove(worker);
    if (asked.containsKey(worker)) scheduler.removeContainerRequest(asked.remove(worker));
    granted.forEach((container, owner) -> {
      if (owner.equals(worker)) scheduler.releaseAssignedContainer(container);
    });
    granted.values().remove(worker);
    application.ended(worker, "released");
  }

  void heartbeat() throws IOException, YarnException {
    AllocateResponse answer = scheduler.allocate(0);
    for (Container container : answer.getAllocatedContainers()) {
      String worker = Long.toString(container.getAllocationRequestId());
      if (asked.containsKey(worker)) {
        scheduler.removeContainerRequest(asked.remove(worker));
        granted.put(container.getId(), worker);
        Message order = orders.remove(worker);
        // A thread of its own, so that a dead NodeManager holds up no other worker.
        new Thread(() -> start(container, worker, order)).start();
      } else {
        scheduler.releaseAssignedContainer(container.getId());
      }
    }
    for (ContainerStatus status : answer.getCompletedContainersStatuses()) {
      String worker = granted.remove(status.getContainerId());
      String reason = status.getContainerId() + " ended with status " + status.getExitStatus() + ": " + status.getDiagnostics();
      if (worker != null) application.ended(worker, reason);
    }
  }

  private void start(Container container, String worker, Message order) {
    try {
      Master.agent.send(Message.of("placed", worker).add("host", container.getNodeId().getHost()));
      nodes.startContainer(container, launch.worker(order));
    } catch (Exception e) {
      application.ended(worker, "starting a container on " + container.getNodeId() + ": " + e);
      application.offer(Message.of("stop", worker));
    }
  }

  @Override
  public void close() throws IOException, YarnException {
    try {
      scheduler.unregisterApplicationMaster(FinalApplicationStatus.SUCCEEDED, "", "");
    } finally {
      scheduler.stop();
      nodes.stop();
    }
  }
}
