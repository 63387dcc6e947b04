package godwit.bridge;

import java.nio.ByteBuffer;
import java.security.PrivilegedExceptionAction;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptReport;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.YarnApplicationAttemptState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.client.util.YarnClientUtils;

/** One YARN application with an unmanaged master, which is this thread. It lasts while the agent wants containers. */
final class Application extends Thread {
  private static final long EAGER_MILLIS = 50, CALM_MILLIS = 1000;
  /** Well within the week for which a delegation token can be renewed. */
  private static final long OPEN_MILLIS = TimeUnit.DAYS.toMillis(1);

  private final Message settings;
  private final Configuration conf;
  private final BlockingQueue<Message> requests = new LinkedBlockingQueue<>();
  /** The workers whose end the agent has yet to hear of. */
  private final Set<String> workers = ConcurrentHashMap.newKeySet();
  private final Credentials tokens = new Credentials();
  private final long born = System.currentTimeMillis();
  private volatile boolean closed;

  Application(Message settings, Configuration conf) {
    this.settings = settings;
    this.conf = conf;
  }

  /** Reports whether the request was taken. */
  synchronized boolean offer(Message request) {
    if (request.verb().equals("finish")) closed = true;
    if (request.verb().equals("start")) {
      if (closed || System.currentTimeMillis() - born > OPEN_MILLIS) return false;
      workers.add(request.get("start"));
    }
    return requests.add(request);
  }

  void ended(String worker, String reason) {
    if (workers.remove(worker)) Master.agent.send(Message.of("ended", worker).add("reason", reason));
  }

  private synchronized boolean closeIfIdle() {
    closed |= workers.isEmpty();
    return closed;
  }

  @Override
  public void run() {
    try (YarnClient yarn = YarnClient.createYarnClient()) {
      UserGroupInformation.getLoginUser().checkTGTAndReloginFromKeytab();
      yarn.init(conf);
      yarn.start();
      ApplicationId id = submit(yarn);
      try {
        if (awaitLaunch(yarn, id)) serveAs(yarn, id);
        else yarn.killApplication(id);
      } catch (Exception e) {
        giveUp(e);
        yarn.killApplication(id);
      }
    } catch (Throwable e) {
      giveUp(e);
    }
  }

  private synchronized void giveUp(Throwable cause) {
    closed = true;
    for (String worker : workers) {
      if (workers.remove(worker)) Master.agent.send(Message.of("broken", worker).add("reason", cause));
    }
  }

  private ApplicationId submit(YarnClient yarn) throws Exception {
    ApplicationSubmissionContext context = yarn.createApplication().getApplicationSubmissionContext();
    ByteBuffer secrets = null;
    if (UserGroupInformation.isSecurityEnabled()) {
      // The ResourceManager renews the tokens of an application that names it as their renewer, and cancels them at its end.
      for (String uri : new String[] {settings.get("store"), "/"}) {
        new Path(uri).getFileSystem(conf).addDelegationTokens(YarnClientUtils.getRmPrincipal(conf), tokens);
      }
      secrets = Containers.serialise(tokens);
    }
    context.setApplicationName(settings.get("name"));
    context.setApplicationType("GODWIT");
    if (settings.has("queue")) context.setQueue(settings.get("queue"));
    context.setUnmanagedAM(true);
    context.setAMContainerSpec(ContainerLaunchContext.newInstance(null, null, null, null, secrets, null));
    return yarn.submitApplication(context);
  }

  private boolean awaitLaunch(YarnClient yarn, ApplicationId id) throws Exception {
    for (long pause = 10; ; pause = Math.min(2 * pause, CALM_MILLIS)) {
      List<ApplicationAttemptReport> attempts = yarn.getApplicationAttempts(id);
      if (!attempts.isEmpty() && attempts.get(0).getYarnApplicationAttemptState() == YarnApplicationAttemptState.LAUNCHED) return true;
      ApplicationReport report = yarn.getApplicationReport(id);
      if (report.getFinalApplicationStatus() != FinalApplicationStatus.UNDEFINED) throw new IllegalStateException(report.getDiagnostics());
      if (closed) return false;
      Thread.sleep(pause);
    }
  }

  /** As a user of its own, since a user holds one master's token for each ResourceManager. */
  private void serveAs(YarnClient yarn, ApplicationId id) throws Exception {
    UserGroupInformation user = UserGroupInformation.createRemoteUser(UserGroupInformation.getLoginUser().getUserName());
    user.addToken(yarn.getAMRMToken(id));
    user.doAs((PrivilegedExceptionAction<Void>) () -> {
      try (Containers containers = new Containers(this, conf, tokens)) {
        for (Message request = requests.poll(); request != null || !closeIfIdle(); ) {
          for (; request != null; request = requests.poll()) {
            if (request.verb().equals("start")) containers.request(request);
            if (request.verb().equals("stop")) containers.release(request.get("stop"));
          }
          containers.heartbeat();
          // This wait also bridges the gap that a replaced worker leaves.
          if (!closed) request = requests.poll(containers.isWaiting() ? EAGER_MILLIS : CALM_MILLIS, TimeUnit.MILLISECONDS);
        }
      }
      return null;
    });
  }
}
