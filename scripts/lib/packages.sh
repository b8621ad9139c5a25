# shellcheck shell=bash
# The system packages that the scripts need, and their installation on Debian and Ubuntu.

# Each line: who needs it, its Debian name (NN is PostgreSQL's major version), and the program,
# header or file that shows its presence on other systems.
package_list() {
	cat <<-'LIST'
		build    gcc                       gcc
		build    libc6-dev                 stdio.h
		build    make                      make
		build    perl                      perl
		build    libxxhash-dev             xxhash.h
		server   postgresql-NN             pg_config
		server   postgresql-server-dev-NN  pg_config
		arm      gcc-aarch64-linux-gnu     aarch64-linux-gnu-gcc
		arm      libc6-dev-arm64-cross     aarch64-linux-gnu-gcc
		arm      qemu-user                 qemu-aarch64
		tap      libipc-run-perl           IPC::Run
		redis    redis-server              redis-server
		java     default-jdk-headless      javac
		java     libguava-java             /usr/share/java/guava.jar
		java     libjavaewah-java          /usr/share/java/javaewah.jar
		drivers  libpostgresql-jdbc-java   /usr/share/java/postgresql.jar
		drivers  python3-psycopg           /usr/lib/python3/dist-packages/psycopg
		orms     python3-django            /usr/lib/python3/dist-packages/django
		orms     python3-sqlalchemy        /usr/lib/python3/dist-packages/sqlalchemy
		orms     python3-psycopg2          /usr/lib/python3/dist-packages/psycopg2
		package  git                       git
		package  unzip                     unzip
		package  build-essential           dpkg-buildpackage
		package  debhelper                 dh
		package  postgresql-server-dev-all pg_buildext
		fuzz     clang                     clang
		fuzz     libclang-rt-dev           clang
		fuzz     llvm                      llvm-symbolizer
		coverage gcovr                     gcovr
		bench    xz-utils                  xz
		bench    libdbd-pg-perl            DBD::Pg
		lint     git                       git
		lint     clang-format              clang-format
		lint     clang-tidy                clang-tidy
		lint     mypy                      mypy
		lint     shellcheck                shellcheck
		lint     libperl-critic-perl       perlcritic
	LIST
}

is_present() {
	case $1 in
		*.h) gcc -E -include "$1" -x c /dev/null ;;
		*::*) perl -M"$1" -e1 ;;
		/*) test -e "$1" ;;
		*) command -v "$1" ;;
	esac &> /dev/null
}

is_installed() {
	[[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2> /dev/null) == installed ]]
}

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Prints the major version of the newest installed server, or nothing.
installed_postgres_version() {
	printf '%s\n' /usr/lib/postgresql/*/bin/postgres | cut -d/ -f5 | sort -n | tail -n 1
}

default_postgres_version() {
	apt-cache depends postgresql | sed -n 's/^ *Depends: postgresql-\([0-9]*\)$/\1/p'
}

# apt_offers PACKAGE...: whether they are installed, or in the package lists as they stand.
apt_offers() {
	apt-get install --simulate "$@" &> /dev/null
}

# install_packages PACKAGE...: installs those that are missing. NN stands for apt's default version.
install_packages() {
	local package missing=()

	for package; do
		is_installed "$package" || missing+=("$package")
	done
	((${#missing[@]} > 0)) || return 0

	((EUID == 0)) || command -v sudo > /dev/null ||
		die "install these packages as root, then run this again: ${missing[*]}"
	say "Updating the package lists"
	silently as_root apt-get update
	missing=("${missing[@]/NN/$(default_postgres_version)}")
	say "Installing ${missing[*]}"
	silently as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install --yes --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}"
}

# conda_install FOLDER PACKAGE...: installs from conda-forge into a new folder.
conda_install() {
	say "Fetching ${*:2} from conda-forge"
	silently micromamba create --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

# require_packages NEED...: installs what is missing, or names it where there is no apt. A server
# chosen through PG_CONFIG is taken as it is.
require_packages() {
	local needs=" $* " need package sign version wanted=()

	[[ -z ${PG_CONFIG:-} ]] || needs=${needs// server / }
	if ! command -v apt-get > /dev/null; then
		while read -r need package sign; do
			[[ $needs != *" $need "* ]] || is_present "$sign" ||
				say "Missing: $sign (Debian calls its package $package)"
		done < <(package_list)
		return
	fi

	version=$(installed_postgres_version)
	while read -r need package sign; do
		[[ $needs != *" $need "* ]] || wanted+=("${package/NN/${version:-NN}}")
	done < <(package_list)
	install_packages "${wanted[@]}"
}
