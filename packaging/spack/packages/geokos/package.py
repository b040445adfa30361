"""The recipe for Spack. It builds the checkout that holds it."""

from pathlib import Path

from spack.package import CMakePackage, depends_on, license, variant, version


class Geokos(CMakePackage):  # type: ignore[misc]
    """The hot loops of Earth science, written once in Kokkos."""

    git = Path(__file__).resolve().parents[4].as_uri()

    license("BSD-3-Clause")
    version("main", branch="main")

    variant("command", default=True, description="Build the command, which reads netCDF")
    variant("mpi", default=True, description="Split jobs over MPI ranks")
    variant("fftw", default=True, description="Use FFTW, which is under the GPL")
    variant("grib", default=False, when="+command", description="Read GRIB files")
    variant("fortran", default=False, description="Compile the Fortran module")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.25:", type="build")
    depends_on("kokkos@4: +serial +openmp +pic cxxstd=20")
    depends_on("mpi", when="+mpi")
    depends_on("fftw@3.3.5:", when="+fftw")
    depends_on("eccodes", when="+grib")
    depends_on("udunits", type=("link", "run"))
    for name in ("cli11", "fmt", "hdf5", "netcdf-c", "nlohmann-json", "tomlplusplus", "xxhash"):
        depends_on(name, when="+command")

    def cmake_args(self) -> list[str]:
        options = {
            "BUILD_COMMAND": "command",
            "WITH_NETCDF": "command",
            "WITH_MPI": "mpi",
            "WITH_FFTW": "fftw",
            "BUILD_FORTRAN": "fortran",
        }
        return [
            *(self.define_from_variant(f"GEOKOS_{option}", name) for option, name in options.items()),
            self.define("GEOKOS_WITH_ECCODES", self.spec.satisfies("+grib")),
            self.define("GEOKOS_BUILD_TESTS", False),
            self.define("GEOKOS_CPU", ""),  # Spack's compilers name the processor
        ]
