<tool id="nanotext_concepts" name="nanotext concepts" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>finds new traits in texts about species</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="edam" operation="0306"/>
    <expand macro="requirements"/>
    <command detect_errors="exit_code" use_shared_home="true"><![CDATA[
@FUNCTIONS@
$stage($inputs, 'texts')
nanotext-concepts
--from-file texts.txt
--ranks=$quote(str($ranks))
--seeds $seeds
--min-resources $min_resources
@THREADS@
-o result.tsv
    ]]></command>
    <inputs>
        <param name="inputs" type="data" format="@TABLES@,txt" multiple="true" label="Texts" help="Tables or JSON Lines with species (or genus), resource and text."/>
        <expand macro="text" argument="--ranks" value="20,50,80" label="Numbers of topics to try in each resource">
            <validator type="regex" message="Whole numbers, separated by commas">^[1-9]\d*(, ?[1-9]\d*)*$</validator>
        </expand>
        <param argument="--seeds" type="integer" value="3" min="1" label="Random starts for each number"/>
        <param argument="--min-resources" type="integer" value="3" min="1" label="Resources in which a concept must turn up"/>
    </inputs>
    <outputs>
        <expand macro="table" output="concepts" title="concepts" columns="concept,keep,terms,support,resources,stability,n_species,species"/>
    </outputs>
    <tests>
        <test expect_num_outputs="1">
            <param name="inputs" value="texts.tsv" ftype="tabular"/>
            <param name="ranks" value="3"/>
            <param name="seeds" value="3"/>
            <param name="min_resources" value="2"/>
            <output name="concepts">
                <assert_contents>
                    <has_text_matching expression="brine.*\t2\t.*Halobacterium salinarum"/>
                    <has_text_matching expression="methane.*\t2\t.*Methanosarcina barkeri"/>
                    <has_n_lines n="4"/>
                </assert_contents>
            </output>
        </test>
        <expand macro="test_failure" message="found no header with the columns text">
            <param name="inputs" value="lineages.tsv" ftype="tabular"/>
        </expand>
    </tests>
    <help><![CDATA[
**What it does**

Looks for traits that no database lists yet. As in ProTraits, it finds the topics of each *resource*, such as species
descriptions or titles of papers, and keeps those that several resources have in common.

**Output**

A row for each ``concept``, with its ``terms`` and the ``species`` that it describes. Review it before use: download the table,
rename concepts, set ``keep`` to ``no`` for those that make no sense, and upload it again. **nanotext train** then takes it as
*Trait concepts*, and learns to predict them from genomes.
    ]]></help>
    <expand macro="citations">
        <expand macro="cite_protraits"/>
    </expand>
</tool>
