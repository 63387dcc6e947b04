package godwit.bridge;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** This JVM's connection to Godwit. The JVM lives no longer than the connection. */
final class Link {
  private static final int CONNECT_MILLIS = 20_000;

  private final BlockingQueue<Message> inbox = new LinkedBlockingQueue<>();
  private final DataOutputStream out;

  /** Connects with the ticket, and runs atEnd, which must end the JVM, when Godwit hangs up. */
  Link(String ticket, Runnable atEnd) throws IOException {
    String host = System.getenv("GODWIT_BRIDGE_HOST");
    int port = Integer.parseInt(System.getenv("GODWIT_BRIDGE_PORT"));
    Socket socket = new Socket(Proxy.NO_PROXY);
    try {
      socket.connect(new InetSocketAddress(host, port), CONNECT_MILLIS);
    } catch (IOException e) {
      throw new IOException("cannot reach Godwit at " + host + ":" + port
          + "; give the agent an address that Hadoop's nodes can reach", e);
    }
    socket.setTcpNoDelay(true);
    socket.setKeepAlive(true);
    out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
    out.writeBytes(ticket + "\n");
    out.flush();

    DataInputStream in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    Thread reader = new Thread(() -> {
      try {
        while (true) inbox.add(Message.read(in));
      } catch (IOException hungUp) {
        atEnd.run();
      }
    }, "godwit link");
    reader.setDaemon(true);
    reader.start();
  }

  static String ticketFromEnvironment() {
    return System.getenv("GODWIT_BRIDGE_TICKET");
  }

  void send(Message message) {
    synchronized (out) {
      try {
        message.write(out);
      } catch (IOException hungUp) {
        // The reader sees this too, and ends the JVM.
      }
    }
  }

  /** Waits through interrupts, since an answer left unread would go to the next caller. */
  Message receive() {
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return inbox.take();
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) Thread.currentThread().interrupt();
    }
  }

  synchronized Message call(Message question) {
    send(question);
    return receive();
  }
}
