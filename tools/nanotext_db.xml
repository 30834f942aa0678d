<tool id="nanotext_db" name="nanotext db" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>prepares a profile library</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="edam" operation="2409"/>
    <expand macro="requirements"/>
    <command detect_errors="exit_code" use_shared_home="true"><![CDATA[
@FUNCTIONS@
nanotext-db
@PROFILES@
$starter_families
--name=$quote(str($name))
--quiet
-o library.h5
    ]]></command>
    <inputs>
        <expand macro="profiles"/>
        <expand macro="required_text" argument="--name" value="custom" label="Name of the library" help="Domain tables record it."/>
    </inputs>
    <outputs>
        <data name="library" format="h5" from_work_dir="library.h5" label="${tool.name}: profile library"/>
    </outputs>
    <tests>
        <test expect_num_outputs="1">
            <conditional name="profiles">
                <param name="source" value="history"/>
                <param name="hmm" value="profiles.hmm" ftype="hmm3"/>
            </conditional>
            <param name="starter_families" value="true"/>
            <param name="name" value="few"/>
            <output name="library">
                <assert_contents>
                    <has_h5_keys keys="catalogue/accessions,emissions"/>
                    <has_h5_attribute key="format" value="nanotext library"/>
                </assert_contents>
            </output>
            <assert_stderr>
                <has_text_matching expression="3,\d+ of the starter library's families are not among"/>
            </assert_stderr>
        </test>
        <expand macro="test_failure" message="is not a whole HMMER3 file">
            <conditional name="profiles">
                <param name="source" value="history"/>
                <param name="hmm" value="not_a_genome.txt" ftype="hmm3"/>
            </conditional>
        </expand>
    </tests>
    <help><![CDATA[
**What it does**

Packs protein profiles into a library that **nanotext annotate** and **nanotext run** load quickly. You need it only for
profiles other than the starter library's.

**Input**

A Pfam release, which is downloaded and checked against its published checksums, or any HMMER3 file of protein profiles.
A full release is large: ask your administrator first, who can install it once for everyone.

**Output**

An HDF5 library. Choose it under *Which profile library?* as *One from the history*.
    ]]></help>
    <expand macro="citations">
        <expand macro="cite_pfam"/>
    </expand>
</tool>
