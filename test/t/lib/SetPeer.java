import com.googlecode.javaewah.EWAHCompressedBitmap;
import com.googlecode.javaewah32.EWAHCompressedBitmap32;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/** JavaEWAH and the JDK's BitSet, speaking the protocol of SetPeer.pm. */
public final class SetPeer {
  private interface Serializer {
    void write(DataOutputStream out) throws IOException;
  }

  /** Far enough from the largest position for the operations that add to a set. */
  private static final int ROOMY = 1 << 30;

  private static int[] parseMembers(String ranges) {
    return Arrays.stream(ranges.split(","))
        .filter(range -> !range.isEmpty())
        .map(range -> range.split("\\.\\."))
        .flatMapToInt(e -> IntStream.rangeClosed(Integer.parseInt(e[0]), Integer.parseInt(e[1])))
        .toArray();
  }

  private static byte[] parseHex(String hex) {
    byte[] bytes = new byte[hex.length() / 2];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) Integer.parseInt(hex.substring(2 * i, 2 * i + 2), 16);
    }
    return bytes;
  }

  private static void answer(String label, Serializer set, int[] members) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    set.write(new DataOutputStream(bytes));
    StringBuilder line = new StringBuilder(label).append('\t');
    for (byte b : bytes.toByteArray()) {
      line.append(Character.forDigit(b >> 4 & 15, 16)).append(Character.forDigit(b & 15, 16));
    }
    line.append('\t');
    for (int first = 0, last = 0; first < members.length; first = ++last) {
      while (last + 1 < members.length && members[last + 1] == members[last] + 1) {
        last++;
      }
      line.append(first > 0 ? "," : "").append(members[first]).append("..").append(members[last]);
    }
    System.out.println(line);
  }

  private static void answer(String label, EWAHCompressedBitmap set) throws IOException {
    answer(label, set::serialize, set.toArray());
  }

  private static void answer(String label, EWAHCompressedBitmap32 set) throws IOException {
    answer(label, set::serialize, set.toArray());
  }

  // JavaEWAH's two classes share no interface for building or reading, so each has a method.
  private static void ewah(DataInputStream ours, int[] members) throws IOException {
    EWAHCompressedBitmap set = new EWAHCompressedBitmap();
    EWAHCompressedBitmap other = EWAHCompressedBitmap.bitmapOf(0, 64, 70_001);
    set.deserialize(ours);
    answer("read", set);
    answer("set", EWAHCompressedBitmap.bitmapOf(members));
    if (set.sizeInBits() < ROOMY) {
      answer("and", set.and(other));
      answer("xor", set.xor(other));
      answer("andNot", other.andNot(set));
      answer("shift", set.shift(67));
      set.set(set.sizeInBits() + 100);
      answer("append", set);
      set.not();
      answer("not", set);
    }
  }

  private static void ewah32(DataInputStream ours, int[] members) throws IOException {
    EWAHCompressedBitmap32 set = new EWAHCompressedBitmap32();
    EWAHCompressedBitmap32 other = EWAHCompressedBitmap32.bitmapOf(0, 64, 70_001);
    set.deserialize(ours);
    answer("read", set);
    answer("set", EWAHCompressedBitmap32.bitmapOf(members));
    if (set.sizeInBits() < ROOMY) {
      answer("and", set.and(other));
      answer("xor", set.xor(other));
      answer("andNot", other.andNot(set));
      answer("shift", set.shift(67));
      set.set(set.sizeInBits() + 100);
      answer("append", set);
      set.not();
      answer("not", set);
    }
  }

  private static void bitset(byte[] ours, int[] members) throws IOException {
    BitSet set = new BitSet();
    Arrays.stream(members).forEach(set::set);
    answer("read", out -> out.write(ours), BitSet.valueOf(ours).stream().toArray());
    answer("set", out -> out.write(set.toByteArray()), set.stream().toArray());
  }

  public static void main(String[] arguments) throws IOException {
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, "US-ASCII"));
    for (String line; (line = requests.readLine()) != null; System.out.println()) {
      String[] fields = line.split("\t", -1);
      byte[] ours = parseHex(fields[1]);
      int[] members = parseMembers(fields[2]);
      if (fields[0].equals("bitset")) {
        bitset(ours, members);
      } else if (fields[0].equals("ewah")) {
        ewah(new DataInputStream(new ByteArrayInputStream(ours)), members);
      } else {
        ewah32(new DataInputStream(new ByteArrayInputStream(ours)), members);
      }
    }
  }
}
